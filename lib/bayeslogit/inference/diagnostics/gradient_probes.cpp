#include "bayeslogit/inference/diagnostics/gradient_probes.hpp"

#include <numbers>
#include "bayeslogit/inference/diagnostics/expansion.hpp"
#include "bayeslogit/inference/diagnostics/probes.hpp"
#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit {

namespace {

constexpr double short_reach = 0.2;

class GradientProbes {
 public:
  struct Images {
    Matrix even;
    Matrix odd;
  };

  GradientProbes(ProbedDensity density, const Gaussian& q, double cycles, const Context& context)
      : density_(std::move(density)), q_(q), context_(context) {
    const double most_threes = cycles > trivial_probe_cycles ? 1024 : 64;
    const auto threes = static_cast<Index>(std::clamp(cycles / (6 * density_.cycles), 1.0, most_threes));
    z_.setZero(q.size(), 3 * threes);
    Random random(Stream{0} / 0x6B);
    for (Index three = 0; three < threes; ++three) {
      for (Index i = density_.integrated; i < q.size(); ++i) {
        const Index choice = random.below(6);
        z_(i, 3 * three + choice / 2) = choice % 2 == 0 ? std::numbers::sqrt3 : -std::numbers::sqrt3;
      }
    }
    steps_ = q.covariance->colour_each(z_, context);
  }

  const Matrix& z() const { return z_; }

  // About the mode plus `shift`, with the probes shortened to that reach. The even part is scaled back to whole probes.
  std::optional<Images> at(const Vector& shift, double reach) const {
    Images images{Matrix(z_.rows(), z_.cols()), z_};
    for (Index first = 0; first < z_.cols(); first += batch_draws / 2) {
      const Index count = std::min(batch_draws / 2, z_.cols() - first);
      Matrix points(z_.rows(), 2 * count);
      points << reach * steps_.middleCols(first, count), -reach * steps_.middleCols(first, count);
      points.colwise() += q_.mean + shift;
      const LogDensities sums = density_.at_each(points);
      if (!sums.values.allFinite() || !sums.gradients.allFinite()) return std::nullopt;
      const Matrix g = q_.covariance->whiten_each_gradient(sums.gradients, context_);
      images.even.middleCols(first, count) = (g.leftCols(count) + g.rightCols(count)) / (2 * reach * reach);
      images.odd.middleCols(first, count) += (g.leftCols(count) - g.rightCols(count)) / (2 * reach);
    }
    return images;
  }

 private:
  ProbedDensity density_;
  const Gaussian& q_;
  const Context& context_;
  Matrix z_;
  Matrix steps_;
};

// Of the mean of each row. The threes are independent, and a single three has only its own scatter to go by.
Eigen::ArrayXd standard_errors(const Eigen::ArrayXXd& by_probe) {
  const Index group = by_probe.cols() > 3 ? 3 : 1;
  Eigen::ArrayXXd means(by_probe.rows(), by_probe.cols() / group);
  for (Index k = 0; k < means.cols(); ++k) means.col(k) = by_probe.middleCols(group * k, group).rowwise().mean();
  const Eigen::ArrayXd mean = means.rowwise().mean();
  return ((means.colwise() - mean).square().rowwise().mean() / static_cast<double>(means.cols() - 1)).sqrt();
}

}  // namespace

ProbedDensity probed_posterior(const Problem& problem, const Context& context) {
  const Shape shape = problem.rows.shape();
  const auto at_each = [&problem, &context, shape](const Matrix& points) {
    const auto add = [&](LogDensities& sums, const RowBlock& block, std::size_t) {
      problem.likelihood.add_each(block, points, sums);
    };
    LogDensities sums =
        fold(problem.rows, context, gradient_cost(shape) * static_cast<double>(points.cols()),
             LogDensities{Vector::Zero(points.cols()), Matrix::Zero(points.rows(), points.cols())}, add);
    problem.prior.add_to_each(sums, points);
    return sums;
  };
  return {at_each, static_cast<double>(problem.rows.row_count()) * gradient_cost(shape) +
                       static_cast<double>(shape.size() * shape.size())};
}

std::optional<Expansion> expand_by_gradients(const ProbedDensity& density, const Gaussian& laplace,
                                             const LinearMap& quantities, const PosteriorMoments& own,
                                             const Context& context, double cycles) {
  // Whole probes see a steep likelihood that begins an sd from the mode, but may make two thresholds cross.
  const GradientProbes probes(density, laplace, cycles, context);
  double reach = 1;
  std::optional<GradientProbes::Images> images = probes.at(Vector::Zero(laplace.size()), reach);
  if (!images) images = probes.at(Vector::Zero(laplace.size()), reach = short_reach);
  if (!images) return std::nullopt;

  const auto count = static_cast<double>(probes.z().cols());
  const Vector delta = images->even.rowwise().mean();
  const Matrix scatter = images->even.colwise() - delta;
  const Vector mean_shift = laplace.covariance->colour(delta);
  Matrix odd = images->odd / (reach * reach);
  const Eigen::ArrayXXd by_kurtosis = odd.cwiseProduct(probes.z()).colwise().sum() / 4;
  const double by_moving = delta.squaredNorm() / 2;
  const double by_skew = scatter.squaredNorm() / count / 6;
  PosteriorMoments exact = own;
  exact.log_evidence += by_kurtosis.mean() + by_moving + by_skew;
  exact.means += quantities * mean_shift;

  const auto in_sds = [&](const Matrix& z) -> Eigen::ArrayXXd {
    return Matrix(quantities * laplace.covariance->colour_each(z, context)).array().colwise() / own.sds.array();
  };
  double next_move = 0;  // δᵀ times the mean gradient that is left once the mean has moved
  if (in_sds(delta).abs().maxCoeff() > 0.05) {
    if (const auto moved = probes.at(mean_shift, reach)) {
      odd += moved->odd - images->odd;
      next_move = delta.dot(reach * reach * (moved->even.rowwise().mean() - delta) + delta);
    }
  }
  const Eigen::ArrayXXd z = in_sds(probes.z());
  const Eigen::ArrayXXd o = in_sds(odd);
  // With few probes the size of o stands for its regression on z. It is no smaller, and is measured far better.
  const Eigen::ArrayXd along = (o * z).rowwise().sum();
  const Eigen::ArrayXd softening =
      count >= 24 ? (along / z.square().rowwise().sum()).eval() : along.sign() * o.square().rowwise().mean().sqrt();
  exact.sds.array() *= (in_sds(scatter).square().rowwise().mean() + softening).unaryExpr(&sd_factor);

  const Eigen::ArrayXXd gains =
      by_kurtosis + (delta.transpose() * scatter).array() + scatter.colwise().squaredNorm().array() / 6;
  const double noise = standard_errors(gains)[0] + standard_errors(scatter).square().sum() / 2;
  const double next = std::abs(next_move) / 3 + odd.squaredNorm() / count / 4 + by_skew * typical_square(scatter);
  Expansion expansion(own, std::move(exact), mean_shift, std::abs(by_kurtosis.mean()) + by_moving + by_skew, next);
  expansion.remainder.shift += 2 * standard_errors(in_sds(scatter)).maxCoeff();
  expansion.remainder.evidence_error += 2 * noise;
  return expansion;
}

Vector mean_shift_by_gradients(const Problem& problem, const Gaussian& laplace, const Context& context) {
  const Vector zero = Vector::Zero(laplace.size());
  const auto images =
      GradientProbes(probed_posterior(problem, context), laplace, trivial_probe_cycles, context).at(zero, short_reach);
  return images ? laplace.covariance->colour(images->even.rowwise().mean()) : zero;
}

}  // namespace bayeslogit
