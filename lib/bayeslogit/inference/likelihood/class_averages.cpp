#include "bayeslogit/inference/likelihood/class_averages.hpp"

#include "bayeslogit/inference/likelihood/threshold_order.hpp"
#include "bayeslogit/support/math/logistic.hpp"
#include "bayeslogit/support/math/normal.hpp"
#include "bayeslogit/support/math/normal_points.hpp"

namespace bayeslogit {

namespace {

constexpr Index interval_points = 1024;

Eigen::ArrayXd largest_variances(const PredictorMoments& moments) {
  Eigen::ArrayXd largest = moments.between(0, 0);
  for (Index i = 1; i < moments.size(); ++i) largest = largest.max(moments.between(i, i));
  return largest;
}

// The points on the axes lie √D sds out. While that is under half a unit, their error is about 2e-4 at most.
bool is_wide(double variance, Index predictors) {
  return variance * static_cast<double>(predictors) > 0.2 && std::isfinite(variance);
}

// How many sds out each row's points on the axes lie. At √D they would overshoot the gap of a rare grade by far.
Eigen::ArrayXd axis_reaches(const PredictorMoments& moments, bool is_ordered) {
  const auto count = static_cast<double>(moments.size());
  Eigen::ArrayXd squares = Eigen::ArrayXd::Constant(moments.mean.rows(), count);
  for (Index k = 1; is_ordered && count > 3 && k < moments.size(); ++k) {
    const auto gap = (moments.mean.col(k) - moments.mean.col(k - 1)).array();
    const auto variance = moments.between(k, k) + moments.between(k - 1, k - 1) - 2 * moments.between(k, k - 1);
    squares = (4 * count * variance > gap.square()).select(3, squares);
  }
  return squares.sqrt();
}

// Shows `visit` the probabilities at both ends of each axis.
template <class Visit>
void for_each_axis(const ClassLikelihood& likelihood, const PredictorMoments& roots, const Eigen::ArrayXd& reaches,
                   bool is_ordered, const Visit& visit) {
  Matrix step = Matrix::Zero(roots.mean.rows(), roots.size());
  const auto probabilities_at = [&](Matrix eta, Matrix& p) {
    if (is_ordered) keep_predictors_in_order(eta, roots.mean);
    likelihood.probabilities(eta, p);
  };
  Matrix above;
  Matrix below;
  for (Index axis = roots.size(); axis-- > 0;) {
    for (Index i = axis; i < roots.size(); ++i) step.col(i) = reaches * roots.between(i, axis);
    probabilities_at(roots.mean + step, above);
    probabilities_at(roots.mean - step, below);
    visit(above, below);
  }
}

Eigen::ArrayXXd log_odds_of(const Matrix& p) { return (p.array().max(1e-300) / (1 - p.array()).max(1e-16)).log(); }

}  // namespace

Index points_needed(double variance, Averaging averaging) {
  if (averaging == Averaging::rough) return variance < 1 ? 128 : 1024;
  return variance < 0.25 ? 512 : variance < 1 ? 2048 : variance < 4 ? 8192 : 32'768;
}

PredictorMoments with_roots(PredictorMoments moments) {
  for (Index j = 0; j < moments.size(); ++j) {
    const Eigen::ArrayXd least = 1e-13 * moments.between(j, j);
    for (Index i = j; i < moments.size(); ++i) {
      for (Index k = 0; k < j; ++k) moments.between(i, j) -= moments.between(i, k) * moments.between(j, k);
    }
    const Eigen::ArrayXd scale = (moments.between(j, j) > least.max(0)).select(moments.between(j, j).rsqrt(), 0);
    for (Index i = j; i < moments.size(); ++i) moments.between(i, j) *= scale;
  }
  return moments;
}

Matrix predictors_at_points(const PredictorMoments& roots, Index row, Index count) {
  Matrix upper = Matrix::Zero(roots.size(), roots.size());
  for (Index i = 0; i < roots.size(); ++i) {
    for (Index j = 0; j <= i; ++j) upper(j, i) = roots.between(i, j)[row];
  }
  Matrix eta = roots.mean.row(row).replicate(count, 1);
  add_product(eta, 1, normal_points(count, roots.size()), upper);
  return eta;
}

void average_over_points(const ClassLikelihood& likelihood, const PredictorMoments& moments, std::size_t rows,
                         Averaging averaging, Matrix& p) {
  const PredictorMoments roots = with_roots(moments);
  p.setZero(moments.mean.rows(), moments.size() + 1);
  for_each_axis(likelihood, roots, axis_reaches(moments, false), false,
                [&](const Matrix& above, const Matrix& below) { p += above + below; });
  p /= 2 * static_cast<double>(moments.size());

  const Eigen::ArrayXd variances = largest_variances(moments);
  Matrix at_points;
  for (Index n = 0; n < static_cast<Index>(rows); ++n) {
    if (!is_wide(variances[n], moments.size())) continue;
    likelihood.probabilities(predictors_at_points(roots, n, points_needed(variances[n], averaging)), at_points);
    p.row(n) = at_points.colwise().mean();
  }
}

void set_quantiles(Matrix& at_points, double level, Index row, Matrix& lower, Matrix& upper) {
  for (Index k = 0; k < at_points.cols(); ++k) {
    const std::span<double> values(at_points.col(k).data(), at_points.rows());
    lower(row, k) = quantile(values, (1 - level) / 2);
    upper(row, k) = quantile(values, (1 + level) / 2);
  }
}

void class_intervals(const ClassLikelihood& likelihood, const PredictorMoments& moments, bool is_ordered,
                     std::size_t rows, double level, Matrix& lower, Matrix& upper) {
  // Under a narrow Gaussian, the log-odds of a class against the rest is close to normal.
  const PredictorMoments roots = with_roots(moments);
  const Eigen::ArrayXd reaches = axis_reaches(moments, is_ordered);
  const Eigen::ArrayXd weights = reaches.square().inverse();
  Eigen::ArrayXXd mean = Eigen::ArrayXXd::Zero(moments.mean.rows(), moments.size() + 1);
  Eigen::ArrayXXd variance = mean;
  for_each_axis(likelihood, roots, reaches, is_ordered, [&](const Matrix& above, const Matrix& below) {
    const Eigen::ArrayXXd high = log_odds_of(above);
    const Eigen::ArrayXXd low = log_odds_of(below);
    mean += (high + low).colwise() * (weights / 2);
    variance += (high - low).square().colwise() * (weights / 4);
  });
  // The centre has the rest of the weight, which is none at a reach of √D.
  if (const Eigen::ArrayXd rest = 1 - static_cast<double>(moments.size()) * weights; rest.minCoeff() < -1e-9) {
    Matrix centre;
    likelihood.probabilities(moments.mean, centre);
    mean += log_odds_of(centre).colwise() * rest;
  }
  const Eigen::ArrayXXd reach = central_z(level) * variance.sqrt();
  lower = (mean - reach).unaryExpr(&sigmoid);
  upper = (mean + reach).unaryExpr(&sigmoid);

  const Eigen::ArrayXd variances = largest_variances(moments);

  Matrix at_points;
  for (Index n = 0; n < static_cast<Index>(rows); ++n) {
    if (!is_wide(variances[n], moments.size())) continue;
    const Index points = interval_points * (variances[n] > 0.25 ? 4 : 1) * (level > 0.96 ? 8 : 1);
    Matrix eta = predictors_at_points(roots, n, points);
    if (is_ordered) keep_predictors_in_order(eta, moments.mean.row(n).replicate(points, 1));
    likelihood.probabilities(eta, at_points);
    set_quantiles(at_points, level, n, lower, upper);
  }
}

}  // namespace bayeslogit
