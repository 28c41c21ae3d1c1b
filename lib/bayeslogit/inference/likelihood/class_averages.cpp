#include "bayeslogit/inference/likelihood/class_averages.hpp"

#include <bit>

#include "bayeslogit/inference/likelihood/threshold_order.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"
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
std::vector<Index> wide_rows(const Eigen::ArrayXd& variances, Index predictors, std::size_t rows) {
  std::vector<Index> wide;
  for (Index n = 0; n < static_cast<Index>(rows); ++n) {
    if (variances[n] * static_cast<double>(predictors) > 0.2 && std::isfinite(variances[n])) wide.push_back(n);
  }
  return wide;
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

// Under a narrow Gaussian, the log-odds of a class against the rest is close to normal.
void intervals_from_axes(const ClassLikelihood& likelihood, const PredictorMoments& moments,
                         const PredictorMoments& roots, bool is_ordered, double z, Matrix& lower, Matrix& upper) {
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
  lower = (mean - z * variance.sqrt()).unaryExpr(&sigmoid);
  upper = (mean + z * variance.sqrt()).unaryExpr(&sigmoid);
}

Matrix upper_root(const PredictorMoments& roots, Index row) {
  Matrix upper = Matrix::Zero(roots.size(), roots.size());
  for (Index i = 0; i < roots.size(); ++i) {
    for (Index j = 0; j <= i; ++j) upper(j, i) = roots.between(i, j)[row];
  }
  return upper;
}

// With many unordered classes, each one's log-odds against the rest is nearly linear in η, even if the Gaussian is
// wide. A few pairs of opposite points with exactly the Gaussian's covariance then do better than thousands of plain
// ones: they are exact for any cubic. The mean of a pair holds only what is not linear, so its scatter shows when they
// fail.
class MirroredPoints {
 public:
  static constexpr Index least_predictors = 5;

  MirroredPoints(const ClassLikelihood& likelihood, const PredictorMoments& roots)
      : likelihood_(likelihood), roots_(roots) {}

  // Both return false, and leave the row to plain points, if these are too few.
  bool average(Index row, Matrix& p) {
    evaluate(row);
    for (Index k = 0; k < p_.cols(); ++k) {
      p(row, k) = p_.col(k).mean();
      // This standard error is several times the true error, since it counts the quadratic part too.
      if (!(scatter_of_pairs(p_.col(k).array() - p(row, k)) < 0.0015 * std::sqrt(half_.rows()))) return false;
    }
    return true;
  }

  // From three moments of the log-odds, by the expansion of Cornish and Fisher.
  bool set_interval(Index row, double z, Matrix& lower, Matrix& upper) {
    evaluate(row);
    Eigen::ArrayXd log_odds(p_.rows());
    for (Index k = 0; k < p_.cols(); ++k) {
      log_odds = p_.col(k).array().max(1e-300) / (1 - p_.col(k).array()).max(1e-16);
      kernels::logarithms(log_odds.data(), log_odds.size(), log_odds.data());
      const double mean = log_odds.mean();
      log_odds -= mean;
      const double variance = log_odds.square().mean();
      const double reach = z * std::sqrt(variance);
      if (!(std::max(z * z, 4.0) * scatter_of_pairs(log_odds) < 0.6 * std::sqrt(variance))) return false;
      const double centre = mean + (z * z - 1) * log_odds.cube().mean() / (6 * variance);
      lower(row, k) = sigmoid(centre - reach);
      upper(row, k) = sigmoid(centre + reach);
    }
    return true;
  }

 private:
  template <class Centred>
  double scatter_of_pairs(const Centred& x) const {
    return std::sqrt((x.head(half_.rows()) + x.tail(half_.rows())).square().mean()) / 2;
  }

  void make_points() {
    // Columns whose length is a power of two would compete for the same lines of the cache.
    const auto count = static_cast<Index>(std::bit_ceil(std::max<std::size_t>(256, 4 * roots_.size())));
    const auto plain = normal_points(count, roots_.size()).topRows(count - 4);
    const Matrix whitening = Cholesky::of(product(plain.transpose(), plain) / plain.rows()).value().inverse_lower();
    half_ = product(plain, whitening.transpose());
  }

  void evaluate(Index row) {
    if (half_.size() == 0) make_points();
    const Index pairs = half_.rows();
    steps_.setZero(pairs, half_.cols());
    add_product(steps_, 1, half_, upper_root(roots_, row));
    eta_.resize(2 * pairs, half_.cols());
    for (Index c = 0; c < eta_.cols(); ++c) {
      eta_.col(c).head(pairs) = roots_.mean(row, c) + steps_.col(c).array();
      eta_.col(c).tail(pairs) = roots_.mean(row, c) - steps_.col(c).array();
    }
    likelihood_.probabilities(eta_, p_);
  }

  const ClassLikelihood& likelihood_;
  const PredictorMoments& roots_;
  Matrix half_;  // one point of each pair
  Matrix steps_;
  Matrix eta_;
  Matrix p_;
};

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
  Matrix eta = roots.mean.row(row).replicate(count, 1);
  add_product(eta, 1, normal_points(count, roots.size()), upper_root(roots, row));
  return eta;
}

void average_over_points(const ClassLikelihood& likelihood, const PredictorMoments& moments, std::size_t rows,
                         Averaging averaging, Matrix& p) {
  const PredictorMoments roots = with_roots(moments);
  const Eigen::ArrayXd variances = largest_variances(moments);
  const std::vector<Index> wide = wide_rows(variances, moments.size(), rows);
  p.setZero(moments.mean.rows(), moments.size() + 1);
  if (wide.size() < rows) {
    for_each_axis(likelihood, roots, axis_reaches(moments, false), false,
                  [&](const Matrix& above, const Matrix& below) { p += above + below; });
    p /= 2 * static_cast<double>(moments.size());
  }
  MirroredPoints mirrored(likelihood, roots);
  const bool tries_mirrored = averaging == Averaging::precise && moments.size() >= MirroredPoints::least_predictors;
  Matrix at_points;
  for (const Index n : wide) {
    // Under a still wider Gaussian, a few points could miss a rare class's peak altogether.
    if (tries_mirrored && variances[n] < 4 && mirrored.average(n, p)) continue;
    likelihood.probabilities(predictors_at_points(roots, n, points_needed(variances[n], averaging)), at_points);
    p.row(n) = at_points.colwise().mean();
  }
}

void set_quantiles(Matrix& at_points, double level, Index row, Matrix& lower, Matrix& upper) {
  for (Index k = 0; k < at_points.cols(); ++k) {
    const std::span<double> values(at_points.col(k).data(), at_points.rows());
    std::tie(lower(row, k), upper(row, k)) = central_interval(values, level);
  }
}

void class_intervals(const ClassLikelihood& likelihood, const PredictorMoments& moments, bool is_ordered,
                     std::size_t rows, double level, Matrix& lower, Matrix& upper) {
  const PredictorMoments roots = with_roots(moments);
  const Eigen::ArrayXd variances = largest_variances(moments);
  const std::vector<Index> wide = wide_rows(variances, moments.size(), rows);
  const double z = central_z(level);
  lower = upper = Matrix::Zero(moments.mean.rows(), moments.size() + 1);
  if (wide.size() < rows) intervals_from_axes(likelihood, moments, roots, is_ordered, z, lower, upper);
  MirroredPoints mirrored(likelihood, roots);
  const bool tries_mirrored = !is_ordered && moments.size() >= MirroredPoints::least_predictors;
  Matrix at_points;
  for (const Index n : wide) {
    if (tries_mirrored && mirrored.set_interval(n, z, lower, upper)) continue;
    const Index points = interval_points * (variances[n] > 0.25 ? 4 : 1) * (level > 0.96 ? 8 : 1);
    Matrix eta = predictors_at_points(roots, n, points);
    if (is_ordered) keep_predictors_in_order(eta, moments.mean.row(n).replicate(points, 1));
    likelihood.probabilities(eta, at_points);
    set_quantiles(at_points, level, n, lower, upper);
  }
}

}  // namespace bayeslogit
