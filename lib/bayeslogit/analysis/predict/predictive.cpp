#include "bayeslogit/analysis/predict/predictive.hpp"

#include <algorithm>

#include "bayeslogit/analysis/predict/skewed_levels.hpp"
#include "bayeslogit/inference/multilevel/group_posterior.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {
namespace {

// Of equally weighted normals whose means add up to 0.
struct NormalMixture {
  Eigen::ArrayXd means;
  Eigen::ArrayXd variances;

  double variance() const { return variances.mean() + means.square().mean(); }

  // The quantile of it plus N(0, noise), at the probability Φ(zeta). Newton's method on the logarithm of the nearer
  // tail stays between the components' own quantiles.
  double quantile(double zeta, double noise) const {
    const double side = zeta > 0 ? -1 : 1;
    const Eigen::ArrayXd sds = (variances + noise).sqrt().max(1e-12);
    double low = (side * (means + zeta * sds)).minCoeff();
    double high = (side * (means + zeta * sds)).maxCoeff();
    const double sd = std::sqrt(variance() + noise);
    const double target = normal_cdf(side * zeta) * static_cast<double>(means.size());
    double x = std::clamp(side * zeta * sd, low, high);
    for (double step = sd; std::abs(step) > 1e-3 * sd; x += step) {
      double mass = 0;
      double density = 0;
      for (Index k = 0; k < means.size(); ++k) {
        const double score = (x - side * means[k]) / sds[k];
        mass += normal_cdf(score);
        density += std::exp(-(score * score + log_two_pi) / 2) / sds[k];
      }
      (mass < target ? low : high) = x;
      step = std::log(target / mass) * mass / density;
      if (!(x + step >= low && x + step <= high && 2 * std::abs(step) < high - low)) step = (low + high) / 2 - x;
    }
    return side * x;
  }
};

}  // namespace

Predictor::Predictor(const Posterior& posterior, const BinomialLikelihood& likelihood, const Shape& shape,
                     const Context& context, const LinearMap* extension, const SkewedLevels* skewed)
    : likelihood_(likelihood),
      mean_(posterior.gaussian.mean),
      shape_(shape),
      threads_(context.threads),
      covariance_(posterior.gaussian.covariance),
      skewed_(skewed),
      extension_(extension ? std::optional(skewed ? skewed->of_rest() : *extension) : std::nullopt),
      solved_rows_(mean_.size() == shape.size() ? mean_.size() / 50 : 0),
      draws_(posterior.draws.transpose()),
      normal_scores_(draws_.rows()) {
  for (Index s = 0; s < draws_.rows(); ++s) normal_scores_[s] = normal_quantile((s + 0.5) / draws_.rows());
  if (!extension) return;
  mean_ = (*extension * mean_).eval();
  if (draws_.rows() > 0) draws_ = (draws_ * extension->transpose()).eval();
}

// Inverting the factor of M weights takes about as long as solving with it for M/50 rows, so a request that ends
// within those does without. The choice rests on the rows' place alone, and so not on which thread comes first.
void Predictor::find_variances(const RowBlock& block, std::size_t rows_so_far, RowValues& variances) const {
  if (rows_so_far > solved_rows_) {
    std::call_once(*inverted_, [&] {
      variances_ = covariance_->row_variances(shape_, {threads_}, extension_ ? &*extension_ : nullptr);
    });
    return (*variances_)(block, variances);
  }
  const Matrix features = design_matrix(block);
  variances.fill(0);
  for (Index n = 0; n < features.rows(); ++n) {
    const Vector row = features.row(n);
    variances[n] = covariance_->whiten_gradient(extension_ ? Vector(extension_->transpose() * row) : row).squaredNorm();
  }
}

void Predictor::predict(const RowBlock& block, const RowNoise* noise, Predictive method, double level,
                        BlockPredictions& out, std::size_t rows_so_far) const {
  const auto rows = static_cast<Index>(padded(block.rows));
  Marginals& marginals = out.log_odds;
  linear_predictors(block, mean_.data(), marginals.mean);
  find_variances(block, rows_so_far, marginals.variance);
  const auto mean = Eigen::ArrayXd::Map(marginals.mean.data(), rows);
  auto variance = Eigen::ArrayXd::Map(marginals.variance.data(), rows);
  if (noise) variance += Eigen::ArrayXd::Map(noise->variance.data(), rows);

  RowValues unused;
  const auto to_probabilities = [&](const auto& log_odds, RowValues& probabilities) {
    Eigen::ArrayXd::Map(probabilities.data(), rows) = log_odds;
    likelihood_.probabilities(probabilities.data(), block.rows, probabilities.data(),
                              (&probabilities == &out.p ? out.complement : unused).data());
  };
  switch (method) {
    case Predictive::exact:
      likelihood_.expected_probabilities(mean.data(), variance.data(), block.rows, out.p.data(), out.complement.data());
      break;
    case Predictive::probit:
      to_probabilities(mean / (1 + likelihood_.probit_variance_factor() * variance).sqrt(), out.p);
      break;
    case Predictive::map:
      to_probabilities(mean, out.p);
      break;
  }
  const double z = central_z(level);
  to_probabilities(mean - z * variance.sqrt(), out.lower);
  to_probabilities(mean + z * variance.sqrt(), out.upper);
  if (noise && (skewed_ || noise->mixed.components || !noise->third_cumulants.empty()))
    add_levels(block, *noise, method, z, out);
  if (draws_.rows() > 0) predict_from_draws(block, noise, method, level, out);
  for (std::size_t n = 0; n < block.rows; ++n) {
    if (!std::isfinite(marginals.mean[n] + marginals.variance[n])) out.p[n] = NAN;
  }
}

// A row may have skewed levels and a new one. Their departures from a normal's quantile then add up.
void Predictor::add_levels(const RowBlock& block, const RowNoise& noise, Predictive method, double z,
                           BlockPredictions& out) const {
  const MixedRows& mixed = noise.mixed;
  std::vector<double> points;  // the means and variances of normals, and the two probabilities under each
  for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
    const double mean = out.log_odds.mean[n];
    const double rest = out.log_odds.variance[n];
    if (!std::isfinite(mean + rest)) continue;
    const std::optional<SkewedShift> shift = skewed_ ? skewed_->shift(block, n) : std::nullopt;
    const double cumulant = noise.third_cumulants.empty() ? 0 : noise.third_cumulants[n];
    if (!shift && !mixed.has(n) && cumulant == 0) continue;
    NormalMixture mixture{Eigen::ArrayXd::Zero(1), Eigen::ArrayXd::Zero(1)};
    if (mixed.has(n)) {
      mixture.variances = mixed.variances(n).array().max(0);
      mixture.means.setZero(mixture.variances.size());
      if (mixed.changes.rows() > 0) mixture.means = mixed.components->scores.lazyProduct(mixed.changes.col(n));
    }
    const double known = rest + (shift ? shift->variance() : 0);
    const double variance = out.log_odds.variance[n] = known + mixture.variance();
    if (!std::isfinite(variance) || (draws_.rows() > 0 && method == Predictive::exact)) continue;

    const auto end = [&](double zeta) {
      const double normal = zeta * std::sqrt(variance);
      return mean + skew_of_quantile(zeta, cumulant, variance) +
             (shift ? shift->quantile(zeta, std::sqrt(rest + mixture.variance())) : normal) +
             (mixed.has(n) && draws_.rows() == 0 ? mixture.quantile(zeta, known) - normal : 0);
    };
    std::array<double, padded(3)> p{
        end(-z), end(z),
        method == Predictive::probit ? mean / std::sqrt(1 + likelihood_.probit_variance_factor() * variance) : mean};
    std::array<double, padded(3)> complement;
    likelihood_.probabilities(p.data(), 3, p.data(), complement.data());
    std::tie(out.lower[n], out.upper[n], out.p[n], out.complement[n]) = std::tuple(p[0], p[1], p[2], complement[2]);
    if (method != Predictive::exact) continue;

    const Index knots = shift ? Index{SkewedShift::knots} : 1;
    const Index count = knots * mixture.means.size();
    points.assign(4 * padded(count), 0);
    auto columns = Matrix::Map(points.data(), static_cast<Index>(padded(count)), 4);
    for (Index i = 0; i < count; ++i) {
      columns(i, 0) = mean + mixture.means[i / knots] + (shift ? shift->values()[i % knots] : 0);
      columns(i, 1) = rest + mixture.variances[i / knots];
    }
    likelihood_.expected_probabilities(&columns(0, 0), &columns(0, 1), count, &columns(0, 2), &columns(0, 3));
    out.p[n] = out.complement[n] = 0;
    for (Index i = 0; i < count; ++i) {
      const double share = (shift ? SkewedShift::weights()[i % knots] : 1) / static_cast<double>(mixture.means.size());
      out.p[n] += share * columns(i, 2);
      out.complement[n] += share * columns(i, 3);
    }
  }
}

void Predictor::predict_from_draws(const RowBlock& block, const RowNoise* noise, Predictive method, double level,
                                   BlockPredictions& out) const {
  const Index count = draws_.rows();
  Vector log_odds(count);
  Vector probabilities(count);
  Vector complements(count);
  for (std::size_t n = 0; n < block.rows; ++n) {
    drawn_predictor(block, n, draws_.data(), count, count, log_odds.data());
    if (noise && noise->mixed.has(static_cast<Index>(n))) {
      log_odds.array() +=
          (noise->mixed.variances(static_cast<Index>(n)).array() + noise->variance[n]).sqrt() * normal_scores_.array();
    } else if (noise) {
      log_odds += std::sqrt(noise->variance[n]) * normal_scores_;
    }
    if (!log_odds.allFinite()) continue;
    likelihood_.probabilities(log_odds.data(), count, probabilities.data(), complements.data());
    if (method == Predictive::exact) {
      out.p[n] = probabilities.mean();
      out.complement[n] = complements.mean();
    }
    const std::span<double> values(log_odds.data(), count);
    std::array<double, padded(2)> ends{quantile(values, (1 - level) / 2), quantile(values, (1 + level) / 2)};
    likelihood_.probabilities(ends.data(), 2, ends.data(), complements.data());
    out.lower[n] = ends[0];
    out.upper[n] = ends[1];
  }
}

}  // namespace bayeslogit
