#include "bayeslogit/analysis/predict/class_predictor.hpp"

#include <bit>
#include "bayeslogit/analysis/predict/skewed_levels.hpp"
#include "bayeslogit/inference/likelihood/class_averages.hpp"
#include "bayeslogit/inference/likelihood/threshold_order.hpp"
#include "bayeslogit/support/math/normal_points.hpp"

namespace bayeslogit {

ClassPredictor::ClassPredictor(const Posterior& posterior, const ClassLikelihood& likelihood, const Shape& shape,
                               const Context& context, const LinearMap* extension, Matrix spread,
                               const SkewedLevels* skewed)
    : likelihood_(likelihood),
      has_thresholds_(shape.thresholds > 0),
      mean_(posterior.gaussian.mean),
      covariances_(likelihood.covariances(*posterior.gaussian.covariance, shape, context,
                                          skewed ? &skewed->of_rest() : extension)),
      draws_(posterior.draws.transpose()),
      spread_(std::move(spread)),
      skewed_(skewed) {
  if (!extension) return;
  mean_ = (*extension * mean_).eval();
  if (draws_.rows() > 0) draws_ = (draws_ * extension->transpose()).eval();
}

void ClassPredictor::predict(const RowBlock& block, const RowNoise& noise, Predictive method,
                             std::optional<double> level, ClassPredictions& out) const {
  PredictorMoments& moments = out.moments;
  likelihood_.predictors(block, mean_, moments.mean);
  covariances_(block, moments);
  add_noise(noise, moments);
  add_spread(block, moments);
  std::vector<Index> unscored;
  for (Index n = 0; n < moments.mean.rows(); ++n) {
    if (std::isfinite(moments.mean.row(n).sum() + moments.covariance.row(n).sum())) continue;
    unscored.push_back(n);
    moments.mean.row(n).setLinSpaced(0, 1);
    moments.covariance.row(n).setZero();
  }

  if (draws_.rows() > 0) {
    predict_from_draws(block, noise, level, out);
  } else {
    if (method == Predictive::exact) likelihood_.expected_probabilities(moments, block.rows, Averaging::precise, out.p);
    if (level) class_intervals(likelihood_, moments, has_thresholds_, block.rows, *level, out.lower, out.upper);
    if (skewed_) add_skewed_levels(block, level, out);
  }
  if (method != Predictive::exact) likelihood_.probabilities(moments.mean, out.p);
  for (const Index n : unscored) out.p.row(n).setConstant(NAN);
}

void ClassPredictor::add_noise(const RowNoise& noise, PredictorMoments& moments) const {
  const auto whole = Eigen::ArrayXd::Map(noise.variance.data(), moments.mean.rows());
  const auto scaled = Eigen::ArrayXd::Map(noise.scaled_variance.data(), moments.mean.rows());
  const Eigen::ArrayXd shared =
      likelihood_.effect_correlation(true) * scaled + likelihood_.effect_correlation(false) * (whole - scaled);
  for (Index i = 0; i < moments.size(); ++i) {
    moments.between(i, i) += whole;
    for (Index j = 0; j < i; ++j) moments.between(i, j) += shared;
  }
}

void ClassPredictor::add_spread(const RowBlock& block, PredictorMoments& moments) const {
  Matrix change;
  for (Index direction = 0; direction < spread_.cols(); ++direction) {
    likelihood_.predictors(block, mean_ + spread_.col(direction), change);
    change -= moments.mean;
    for (Index i = 0; i < moments.size(); ++i) {
      for (Index j = 0; j <= i; ++j) moments.between(i, j) += change.col(i).array() * change.col(j).array();
    }
  }
}

// The skewed part takes one more dimension of the points, and moves all of a row's predictors alike.
void ClassPredictor::add_skewed_levels(const RowBlock& block, std::optional<double> level,
                                       ClassPredictions& out) const {
  const Index points = level.value_or(0) > 0.96 ? 8192 : 1024;
  const PredictorMoments roots = with_roots(out.moments);
  const auto normals = normal_points(points, roots.size() + 1).col(roots.size());
  out.p.conservativeResize(roots.mean.rows(), roots.size() + 1);
  Matrix at_points;
  for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
    const std::optional<SkewedShift> shift = skewed_->shift(block, n);
    if (!shift || !std::isfinite(shift->variance())) continue;
    Matrix eta = predictors_at_points(roots, n, points);
    keep_predictors_in_order(eta, roots.mean.row(n).replicate(points, 1));
    eta.colwise() -= normals.unaryExpr(*shift).eval();
    likelihood_.probabilities(eta, at_points);
    out.p.row(n) = at_points.colwise().mean();
    if (level) set_quantiles(at_points, *level, n, out.lower, out.upper);
    out.moments.covariance.row(n).array() += shift->variance();
  }
}

void ClassPredictor::predict_from_draws(const RowBlock& block, const RowNoise& noise, std::optional<double> level,
                                        ClassPredictions& out) const {
  PredictorMoments of_noise = out.moments;
  of_noise.mean.setZero();
  of_noise.covariance.setZero();
  add_noise(noise, of_noise);
  const PredictorMoments roots = with_roots(std::move(of_noise));
  const auto points = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(draws_.rows())));
  for (Matrix* values : {&out.p, &out.lower, &out.upper}) values->setZero(roots.mean.rows(), roots.size() + 1);
  Matrix eta;
  Matrix at_draws;
  for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
    likelihood_.drawn_predictors(block, n, draws_, eta);
    if (noise.variance[n] > 0) eta += predictors_at_points(roots, n, points).topRows(eta.rows());
    if (!eta.allFinite()) continue;
    likelihood_.probabilities(eta, at_draws);
    out.p.row(n) = at_draws.colwise().mean();
    if (level) set_quantiles(at_draws, *level, n, out.lower, out.upper);
  }
}

}  // namespace bayeslogit
