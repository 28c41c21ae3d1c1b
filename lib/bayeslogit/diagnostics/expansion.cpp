#include "bayeslogit/diagnostics/expansion.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "bayeslogit/likelihood/binomial.hpp"
#include "bayeslogit/linalg/products.hpp"
#include "bayeslogit/math/random.hpp"
#include "bayeslogit/rows/batch_products.hpp"
#include "bayeslogit/rows/fold.hpp"

namespace bayeslogit {
namespace {

// What a block's rows add to the expansion.
struct RowTerms {
  RowValues third{};   // to T
  RowValues second{};  // to B
  RowValues fourth{};  // to the tensor of fourth derivatives
  double log_evidence = 0;
};

using RowTermRule = std::function<RowTerms(const RowBlock& block, std::size_t index)>;

// Column k of `images` is T(z_k, z_k+1). Each is followed, a probe count later, by B·z_k + T4(z_k, z_k+1, z_k+2).
struct ProbeSums {
  Matrix images;
  double log_evidence = 0;

  auto parts() { return std::tie(images, log_evidence); }
  void operator+=(const ProbeSums& other) {
    images += other.images;
    log_evidence += other.log_evidence;
  }
};

// By quantity and probe, in units of the quantity's sd.
struct Probed {
  Eigen::ArrayXXd probes;
  Eigen::ArrayXXd skew;
  Eigen::ArrayXXd even;     // from B or from T4, since no caller has both
  double skew_squares = 0;  // ‖T‖²
  double even_squares = 0;
  double log_evidence = 0;
};

Probed probe(const RowSource& rows, const Gaussian& q, const RowTermRule& rule, double fewest_probes,
             const LinearMap& quantities, const Vector& sds, const Context& context) {
  constexpr double trivial_cycles = 2e7;
  const double cost = gradient_cost(rows.shape());
  const auto size = static_cast<double>(q.size());
  const auto count = static_cast<Index>(
      std::clamp(trivial_cycles / (static_cast<double>(rows.row_count()) * cost + size * size), fewest_probes, 64.0));
  Random random(Stream{0} / 0xE1);
  Matrix deviations(q.size(), count);
  for (Index k = 0; k < count; ++k) {
    Vector signs(q.size());
    for (double& sign : signs) sign = random.below(2) == 0 ? -1 : 1;
    deviations.col(k) = q.covariance->colour(signs);
  }

  const auto add = [&](ProbeSums& sums, const RowBlock& block, std::size_t index) {
    const RowTerms terms = rule(block, index);
    sums.log_evidence += terms.log_evidence;
    RowBlock without_offset = block;
    without_offset.offset = nullptr;
    const BatchProducts products(without_offset);
    const auto height = static_cast<Index>(padded(block.rows));
    thread_local Matrix u;
    thread_local Matrix values;
    u.resize(height, count);
    values.resize(height, 2 * count);
    products.linear_predictors(deviations, u);
    const auto column = [&](const RowValues& each) { return Eigen::ArrayXd::Map(each.data(), height); };
    for (Index k = 0; k < count; ++k) {
      const auto next = u.col((k + 1) % count).array();
      values.col(k) = column(terms.third) * u.col(k).array() * next;
      values.col(count + k) =
          u.col(k).array() * (column(terms.second) + column(terms.fourth) * next * u.col((k + 2) % count).array());
    }
    products.add_transposed(values, sums.images);
  };
  ProbeSums sums =
      fold(rows, context, cost * static_cast<double>(count), ProbeSums{Matrix::Zero(q.size(), 2 * count)}, add);

  Vector squares(2 * count);
  for (Index k = 0; k < 2 * count; ++k) {
    const Vector whitened = q.covariance->whiten_gradient(sums.images.col(k));
    squares[k] = whitened.squaredNorm();
    sums.images.col(k) = q.covariance->colour(whitened);
  }
  const auto in_sds = [&](const Matrix& columns) -> Eigen::ArrayXXd {
    return Matrix(quantities * columns).array().colwise() / sds.array();
  };
  return {in_sds(deviations),         in_sds(sums.images.leftCols(count)), in_sds(sums.images.rightCols(count)),
          squares.head(count).mean(), squares.tail(count).mean(),          sums.log_evidence};
}

// The factor on an sd whose variance gains this share, to first order. It stays positive however large the share is.
double sd_factor(double gain) { return gain > 0 ? std::sqrt(1 + gain) : 1 / std::sqrt(1 - gain); }

// W̄ is the fall of the score across a ± √(3h), over that width. To second order this is the mean of W, and unlike a
// Taylor series it sees a steep likelihood that begins an sd from the mode.
RowTerms laplace_terms(const BinomialLikelihood& likelihood, const RowBlock& block, const Marginals& at,
                       const Vector& shift) {
  const std::size_t count = padded(block.rows);
  RowValues reach;
  RowValues above;
  RowValues below;
  for (std::size_t n = 0; n < count; ++n) {
    reach[n] = std::sqrt(std::max(3 * at.variance[n], 1e-8));
    above[n] = at.mean[n] + reach[n];
    below[n] = at.mean[n] - reach[n];
  }
  RowValues unused;
  likelihood.log_likelihood(above.data(), block.outcomes(), above.data(), unused.data());
  likelihood.log_likelihood(below.data(), block.outcomes(), below.data(), unused.data());
  TrialDerivatives event;
  TrialDerivatives non_event;
  likelihood.trial_derivatives(at.mean.data(), block.rows, event, non_event);
  RowValues moved;
  multiply(block, shift.data(), moved);

  RowTerms terms;
  for (std::size_t n = 0; n < block.rows; ++n) {
    const double others = block.trials[n] - block.events[n];
    const double gain =
        (below[n] - above[n]) / (2 * reach[n]) - block.events[n] * event.weight[n] - others * non_event.weight[n];
    terms.third[n] = -(block.events[n] * event.third[n] + others * non_event.third[n]);
    terms.second[n] = gain - terms.third[n] * moved[n];
    terms.log_evidence -= gain * at.variance[n] / 4;
  }
  return terms;
}

// A site's third and fourth cumulants are v³ and v⁴ times those derivatives of ln Z in the cavity's mean. Over h³ and
// h⁴ they take the place of l‴ and l⁗.
void add_cumulants(const BinomialLikelihood& likelihood, const RowBlock& block, const Marginals& whole,
                   const Marginals& cavity, bool events, RowTerms& terms) {
  std::vector<OutcomeSide> sides;
  for (std::size_t n = 0; n < block.rows; ++n) {
    const double weight = events ? block.events[n] : block.trials[n] - block.events[n];
    if (weight > 0 && whole.variance[n] > 0) sides.push_back({n, events ? 1.0 : -1.0, weight});
  }
  const auto step_for = [&](const OutcomeSide& side) { return 0.2 * std::sqrt(1 + cavity.variance[side.row]); };
  const auto tilted_at = [&](double steps) {
    Marginals moved{};
    for (std::size_t i = 0; i < sides.size(); ++i) {
      moved.mean[i] = sides[i].sign * cavity.mean[sides[i].row] + steps * step_for(sides[i]);
      moved.variance[i] = cavity.variance[sides[i].row];
    }
    std::vector<TiltedMoments> moments(sides.size());
    likelihood.tilt(sides, moved.mean.data(), moved.variance.data(), moments.data());
    return moments;
  };
  const std::vector<TiltedMoments> above = tilted_at(1);
  const std::vector<TiltedMoments> below = tilted_at(-1);
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const OutcomeSide& side = sides[i];
    const double step = step_for(side);
    const double h = whole.variance[side.row];
    const double ratio = cavity.variance[side.row] / h;
    const double cube = ratio * ratio * ratio;
    const double mean_curvature = (below[i].gradient - above[i].gradient) / (2 * step);
    const double third = cube * (below[i].negative_hessian - above[i].negative_hessian) / (2 * step);
    const double fourth = cube * ratio * 3 *
                          (mean_curvature - (above[i].negative_hessian + below[i].negative_hessian) / 2) /
                          (step * step);
    terms.third[side.row] += side.copies() * side.sign * third;
    terms.fourth[side.row] += side.copies() * fourth;
    terms.log_evidence -= side.copies() * h * h * h * (third * third / 12 + h * fourth * fourth / 48);
  }
}

}  // namespace

Vector mean_shift(const Problem& problem, const Gaussian& laplace, const RowMarginals& marginals,
                  const Context& context) {
  const auto add = [&](Vector& sum, const RowBlock& block, std::size_t index) {
    const Marginals at = marginals.of_block(index);
    TrialDerivatives event;
    TrialDerivatives non_event;
    problem.likelihood.binomial()->trial_derivatives(at.mean.data(), block.rows, event, non_event);
    RowValues terms;
    for (std::size_t n = 0; n < padded(block.rows); ++n) {
      terms[n] = (block.events[n] * event.third[n] + (block.trials[n] - block.events[n]) * non_event.third[n]) *
                 at.variance[n];
    }
    add_transposed(block, terms, sum.data());
  };
  const Vector zero = Vector::Zero(laplace.size());
  return laplace.covariance->solve(fold(problem.rows, context, gradient_cost(problem.rows.shape()), zero, add)) / -2;
}

PosteriorMoments expand_about_mode(const Problem& problem, const Gaussian& laplace, const RowMarginals& marginals,
                                   const Vector& mean_shift, const LinearMap& quantities, PosteriorMoments own,
                                   const Context& context) {
  const auto rule = [&](const RowBlock& block, std::size_t index) {
    return laplace_terms(*problem.likelihood.binomial(), block, marginals.of_block(index), mean_shift);
  };
  const Probed found = probe(problem.rows, laplace, rule, 4, quantities, own.sds, context);
  // ‖Bq‖ stands for |qᵀBq|. It is no smaller, and a few probes measure it far better.
  const Eigen::ArrayXd stiffening =
      (found.even * found.probes).rowwise().sum().sign() * found.even.square().rowwise().mean().sqrt();
  own.means += quantities * mean_shift;
  own.sds.array() *= (found.skew.square().rowwise().mean() / 2 - stiffening).unaryExpr(&sd_factor);
  own.log_evidence +=
      found.log_evidence + laplace.covariance->whiten(mean_shift).squaredNorm() / 2 + found.skew_squares / 12;
  return own;
}

PosteriorMoments expand_about_ep(const Problem& problem, const EpPosterior& ep, const RowMarginals& marginals,
                                 const LinearMap& quantities, PosteriorMoments own, const Context& context) {
  const auto rule = [&](const RowBlock& block, std::size_t index) {
    const Marginals whole = marginals.of_block(index);
    Cavities cavities;
    ep.cavities(block, index, whole, cavities);
    RowTerms terms;
    add_cumulants(*problem.likelihood.binomial(), block, whole, cavities.without_event, true, terms);
    add_cumulants(*problem.likelihood.binomial(), block, whole, cavities.without_non_event, false, terms);
    return terms;
  };
  const Probed found = probe(problem.rows, ep.approximation.gaussian, rule, 16, quantities, own.sds, context);
  own.sds.array() *= (found.skew.square() / 2 + found.even.square() / 6).rowwise().mean().unaryExpr(&sd_factor);
  own.log_evidence += found.log_evidence + found.skew_squares / 12 + found.even_squares / 48;
  return own;
}

}  // namespace bayeslogit
