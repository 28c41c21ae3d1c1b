#include "bayeslogit/analysis/predict/class_predictor.hpp"

#include <bit>
#include "bayeslogit/analysis/predict/skewed_levels.hpp"
#include "bayeslogit/inference/likelihood/class_averages.hpp"
#include "bayeslogit/inference/likelihood/threshold_order.hpp"
#include "bayeslogit/inference/multilevel/group_posterior.hpp"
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
  const std::vector<Matrix> changes = add_spread(block, noise.mixed, moments);
  std::vector<Index> unscored;
  for (Index n = 0; n < moments.mean.rows(); ++n) {
    const double of_new_levels = noise.mixed.has(n) ? noise.mixed.products.col(n).sum() : 0;
    if (std::isfinite(moments.mean.row(n).sum() + moments.covariance.row(n).sum() + of_new_levels)) continue;
    unscored.push_back(n);
    moments.mean.row(n).setLinSpaced(0, 1);
    moments.covariance.row(n).setZero();
  }

  if (draws_.rows() > 0) {
    predict_from_draws(block, noise, level, out);
  } else {
    if (method == Predictive::exact) likelihood_.expected_probabilities(moments, block.rows, Averaging::precise, out.p);
    if (level) class_intervals(likelihood_, moments, has_thresholds_, block.rows, *level, out.lower, out.upper);
    if (skewed_ || noise.mixed.components || !noise.third_cumulants.empty())
      add_levels(block, noise, changes, level, out);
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

std::vector<Matrix> ClassPredictor::add_spread(const RowBlock& block, const MixedRows& mixed,
                                               PredictorMoments& moments) const {
  Eigen::ArrayXd is_normal(moments.mean.rows());
  for (Index n = 0; n < is_normal.size(); ++n) is_normal[n] = mixed.has(n) ? 0 : 1;
  std::vector<Matrix> changes;
  for (Index direction = 0; direction < spread_.cols(); ++direction) {
    Matrix& change = changes.emplace_back();
    likelihood_.predictors(block, mean_ + spread_.col(direction), change);
    change -= moments.mean;
    for (Index i = 0; i < moments.size(); ++i) {
      for (Index j = 0; j <= i; ++j) moments.between(i, j) += is_normal * change.col(i).array() * change.col(j).array();
    }
  }
  return changes;
}

// A skewed level and a new one each take one more dimension of the points, and move all of a row's predictors alike.
// Each component of a mixture takes a run of the points.
void ClassPredictor::add_levels(const RowBlock& block, const RowNoise& noise, std::span<const Matrix> changes,
                                std::optional<double> level, ClassPredictions& out) const {
  const MixedRows& mixed = noise.mixed;
  const PredictorMoments roots = with_roots(out.moments);
  out.p.conservativeResize(roots.mean.rows(), roots.size() + 1);
  Matrix at_points;
  for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
    const std::optional<SkewedShift> shift = skewed_ ? skewed_->shift(block, n) : std::nullopt;
    const double cumulant = noise.third_cumulants.empty() ? 0 : noise.third_cumulants[n];
    if (shift ? !std::isfinite(shift->variance()) : !mixed.has(n) && cumulant == 0) continue;
    const Vector variances = mixed.has(n) ? Vector(mixed.variances(n).cwiseMax(0)) : Vector::Zero(1);
    Matrix means = roots.mean.row(n).replicate(variances.size(), 1);
    for (Index j = 0; mixed.has(n) && j < std::ssize(changes); ++j)
      means += mixed.components->scores.col(j).lazyProduct(changes[j].row(n));
    if (!means.allFinite() || !variances.allFinite()) continue;

    if (shift || level) {
      const Index points = level.value_or(0) > 0.96 ? 8192 : mixed.has(n) ? 4096 : 1024;
      const Matrix& normals = normal_points(points, roots.size() + 2);
      Matrix eta = predictors_at_points(roots, n, points);
      for (Index k = 0, run = points / variances.size(); mixed.has(n) && k < variances.size(); ++k) {
        auto own = eta.middleRows(k * run, run);
        own.rowwise() += means.row(k) - roots.mean.row(n);
        own.colwise() += std::sqrt(variances[k]) * normals.col(roots.size() + 1).segment(k * run, run);
      }
      keep_predictors_in_order(eta, roots.mean.row(n).replicate(points, 1));
      if (shift) eta.colwise() -= normals.col(roots.size()).unaryExpr(*shift).eval();
      const double variance = out.moments.between(0, 0)[n] + variances.mean() + (shift ? shift->variance() : 0);
      for (Index i = 0; cumulant != 0 && i < points; ++i)
        eta.row(i).array() -=
            skew_of_quantile((eta(i, 0) - roots.mean(n, 0)) / std::sqrt(variance), cumulant, variance);
      likelihood_.probabilities(eta, at_points);
      out.p.row(n) = at_points.colwise().mean();
      if (level) set_quantiles(at_points, *level, n, out.lower, out.upper);
    }
    if (!shift) {
      keep_predictors_in_order(means, roots.mean.row(n).replicate(means.rows(), 1));
      const Index copies = static_cast<Index>(padded(means.rows())) / means.rows();
      PredictorMoments each{means.replicate(copies, 1),
                            out.moments.covariance.row(n).replicate(copies * means.rows(), 1)};
      each.covariance.colwise() += Vector(variances.replicate(copies, 1));
      likelihood_.expected_probabilities(each, each.mean.rows(), Averaging::precise, at_points);
      out.p.row(n) = at_points.colwise().mean();
    }
    out.moments.covariance.row(n).array() += variances.mean() + (shift ? shift->variance() : 0);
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
    if (noise.mixed.has(n)) {
      const auto normals = normal_points(points, roots.size() + 1).col(roots.size()).head(eta.rows());
      eta.colwise() += noise.mixed.variances(n).cwiseSqrt().cwiseProduct(normals).eval();
    }
    if (!eta.allFinite()) continue;
    likelihood_.probabilities(eta, at_draws);
    out.p.row(n) = at_draws.colwise().mean();
    if (level) set_quantiles(at_draws, *level, n, out.lower, out.upper);
  }
}

}  // namespace bayeslogit
