#include "bayeslogit/analysis/predict/predictive.hpp"

#include <algorithm>

#include "bayeslogit/analysis/predict/skewed_levels.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {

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

void Predictor::predict(const RowBlock& block, const double* noise, Predictive method, double level,
                        BlockPredictions& out, std::size_t rows_so_far) const {
  const auto rows = static_cast<Index>(padded(block.rows));
  Marginals& marginals = out.log_odds;
  linear_predictors(block, mean_.data(), marginals.mean);
  find_variances(block, rows_so_far, marginals.variance);
  const auto mean = Eigen::ArrayXd::Map(marginals.mean.data(), rows);
  auto variance = Eigen::ArrayXd::Map(marginals.variance.data(), rows);
  if (noise) variance += Eigen::ArrayXd::Map(noise, rows);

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
  if (skewed_) add_skewed_levels(block, method, z, out);
  if (draws_.rows() > 0) predict_from_draws(block, noise, method, level, out);
  for (std::size_t n = 0; n < block.rows; ++n) {
    if (!std::isfinite(marginals.mean[n] + marginals.variance[n])) out.p[n] = NAN;
  }
}

void Predictor::add_skewed_levels(const RowBlock& block, Predictive method, double z, BlockPredictions& out) const {
  using Knots = std::array<double, padded(SkewedShift::knots)>;
  for (std::size_t n = 0; n < block.rows; ++n) {
    const double mean = out.log_odds.mean[n];
    const double rest = out.log_odds.variance[n];
    const std::optional<SkewedShift> shift = std::isfinite(mean + rest) ? skewed_->shift(block, n) : std::nullopt;
    if (!shift) continue;
    const double variance = out.log_odds.variance[n] += shift->variance();
    Knots a{
        mean + shift->quantile(-z, std::sqrt(rest)), mean + shift->quantile(z, std::sqrt(rest)),
        method == Predictive::probit ? mean / std::sqrt(1 + likelihood_.probit_variance_factor() * variance) : mean};
    Knots p;
    Knots complement;
    likelihood_.probabilities(a.data(), 3, p.data(), complement.data());
    std::tie(out.lower[n], out.upper[n], out.p[n], out.complement[n]) = std::tuple(p[0], p[1], p[2], complement[2]);
    if (method != Predictive::exact) continue;
    std::ranges::transform(shift->values(), a.begin(), [&](double value) { return mean + value; });
    Knots variances;
    variances.fill(rest);
    likelihood_.expected_probabilities(a.data(), variances.data(), SkewedShift::knots, p.data(), complement.data());
    const auto& weights = SkewedShift::weights();
    out.p[n] = std::inner_product(weights.begin(), weights.end(), p.begin(), 0.0);
    out.complement[n] = std::inner_product(weights.begin(), weights.end(), complement.begin(), 0.0);
  }
}

void Predictor::predict_from_draws(const RowBlock& block, const double* noise, Predictive method, double level,
                                   BlockPredictions& out) const {
  const Index count = draws_.rows();
  Vector log_odds(count);
  Vector probabilities(count);
  Vector complements(count);
  for (std::size_t n = 0; n < block.rows; ++n) {
    drawn_predictor(block, n, draws_.data(), count, count, log_odds.data());
    if (noise) log_odds += std::sqrt(noise[n]) * normal_scores_;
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
