// The Predictor's part for an outcome with classes.
#include <bit>

#include "bayeslogit/analysis/predict/predictor.hpp"
#include "bayeslogit/inference/likelihood/class_averages.hpp"
#include "bayeslogit/inference/likelihood/threshold_order.hpp"
#include "bayeslogit/support/math/normal_points.hpp"

namespace bayeslogit {

void Predictor::classes_from_gaussian(const Request& request) const {
  const auto& [block, noise, method, level, out] = request;
  if (method != Predictive::exact) likelihood_.probabilities(out.moments.mean, out.p);
  if (draws_.rows() > 0) return;
  if (method == Predictive::exact)
    likelihood_.expected_probabilities(out.moments, block.rows, Averaging::precise, out.p);
  if (level)
    class_intervals(likelihood_, out.moments, likelihood_.ordered_thresholds(shape_) > 0, block.rows, *level, out.lower,
                    out.upper);
}

// A skewed level and a new one each take one more dimension of the points. Each component of a mixture takes a run of
// the points.
void Predictor::classes_with_levels(const Request& request, const PredictorMoments& roots, Index row,
                                    const Departure& departure) const {
  const auto& [block, noise, method, level, out] = request;
  const auto& [shift, cumulant, is_mixed, variances, means] = departure;
  const auto centre = roots.mean.row(row);
  Matrix at_points;
  if (shift || level) {
    const Index points = level.value_or(0) > 0.96 ? 8192 : is_mixed ? 4096 : 1024;
    const Matrix& normals = normal_points(points, roots.size() + 2);
    Matrix eta = predictors_at_points(roots, row, points);
    for (Index k = 0, run = points / variances.size(); is_mixed && k < variances.size(); ++k) {
      auto own = eta.middleRows(k * run, run);
      own.rowwise() += means.row(k);
      own.colwise() += std::sqrt(variances[k]) * normals.col(roots.size() + 1).segment(k * run, run);
    }
    keep_predictors_in_order(eta, centre.replicate(points, 1));
    if (shift) eta.colwise() -= normals.col(roots.size()).unaryExpr(*shift).eval();
    const double variance = out.moments.between(0, 0)[row] + variances.mean() + departure.shift_variance();
    for (Index i = 0; cumulant != 0 && i < points; ++i)
      eta.row(i).array() -= skew_of_quantile((eta(i, 0) - centre[0]) / std::sqrt(variance), cumulant, variance);
    likelihood_.probabilities(eta, at_points);
    if (method == Predictive::exact) out.p.row(row) = at_points.colwise().mean();
    if (level) set_quantiles(at_points, *level, row, out.lower, out.upper);
  }
  if (shift || method != Predictive::exact) return;
  const Index copies = static_cast<Index>(padded(means.rows())) / means.rows();
  PredictorMoments each{means.replicate(copies, 1).rowwise() + centre,
                        out.moments.covariance.row(row).replicate(copies * means.rows(), 1)};
  keep_predictors_in_order(each.mean, centre.replicate(each.mean.rows(), 1));
  each.covariance.colwise() += Vector(variances.replicate(copies, 1));
  likelihood_.expected_probabilities(each, each.mean.rows(), Averaging::precise, at_points);
  out.p.row(row) = at_points.colwise().mean();
}

void Predictor::classes_from_draws(const Request& request) const {
  const auto& [block, noise, method, level, out] = request;
  PredictorMoments of_noise = out.moments;
  of_noise.mean.setZero();
  of_noise.covariance.setZero();
  add_noise(noise, of_noise);
  const PredictorMoments roots = with_roots(std::move(of_noise));
  const auto points = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(draws_.rows())));
  Matrix eta;
  Matrix at_draws;
  for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
    likelihood_.drawn_predictors(block, n, draws_, eta);
    if (noise.variance[n] > 0) eta += predictors_at_points(roots, n, points).topRows(eta.rows());
    if (noise.mixed.has(n)) {
      const auto normals = normal_points(points, roots.size() + 1).col(roots.size()).head(eta.rows());
      eta.colwise() += noise.mixed.variances(n).cwiseSqrt().cwiseProduct(normals).eval();
    }
    if (!eta.allFinite()) continue;
    likelihood_.probabilities(eta, at_draws);
    if (method == Predictive::exact) out.p.row(n) = at_draws.colwise().mean();
    if (level) set_quantiles(at_draws, *level, n, out.lower, out.upper);
  }
}

}  // namespace bayeslogit
