// The Predictor's part for a binary outcome.
#include <algorithm>

#include "bayeslogit/analysis/predict/predictor.hpp"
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

// The predictor whose probability stands in for the integral.
double Predictor::plug_in(Predictive method, double mean, double variance) const {
  return method == Predictive::probit ? mean / std::sqrt(1 + link_->probit_variance_factor() * variance) : mean;
}

void Predictor::event_from_gaussian(const Request& request) const {
  const auto& [block, noise, method, level, out] = request;
  const Matrix& mean = out.moments.mean;
  const Matrix& variance = out.moments.covariance;
  out.complement.resize(mean.rows());
  if (level) {
    const Vector reach = central_z(*level) * variance.cwiseSqrt();
    out.lower = mean - reach;
    out.upper = mean + reach;
    for (double* end : {out.lower.data(), out.upper.data()})
      link_->probabilities(end, block.rows, end, out.complement.data());
  }
  if (method == Predictive::exact)
    return link_->expected_probabilities(mean.data(), variance.data(), block.rows, out.p.data(), out.complement.data());
  for (Index n = 0; n < mean.rows(); ++n) out.p(n) = plug_in(method, mean(n), variance(n));
  link_->probabilities(out.p.data(), block.rows, out.p.data(), out.complement.data());
}

// A row may have skewed levels and a new one. Their departures from a normal's quantile then add up.
void Predictor::event_with_levels(const Request& request, Index row, const Departure& departure) const {
  Predictions& out = request.out;
  const std::optional<SkewedShift>& shift = departure.shift;
  const NormalMixture mixture{departure.means.col(0), departure.variances};
  const double mean = out.moments.mean(row);
  const double rest = out.moments.covariance(row);
  const double known = rest + departure.shift_variance();
  const double variance = out.moments.covariance(row) = known + mixture.variance();
  if (draws_.rows() > 0 && request.method == Predictive::exact) return;

  const auto end = [&](double zeta) {
    const double normal = zeta * std::sqrt(variance);
    return mean + skew_of_quantile(zeta, departure.third_cumulant, variance) +
           (shift ? shift->quantile(zeta, std::sqrt(rest + mixture.variance())) : normal) +
           (departure.is_mixed && draws_.rows() == 0 ? mixture.quantile(zeta, known) - normal : 0);
  };
  const double z = request.level ? central_z(*request.level) : 0;
  std::array<double, padded(3)> p{z > 0 ? end(-z) : 0, z > 0 ? end(z) : 0, plug_in(request.method, mean, variance)};
  std::array<double, padded(3)> complement;
  link_->probabilities(p.data(), 3, p.data(), complement.data());
  std::tie(out.lower(row), out.upper(row), out.p(row), out.complement[row]) = std::tie(p[0], p[1], p[2], complement[2]);
  if (request.method != Predictive::exact) return;

  // A normal for each knot of the shift and each component: its mean, its variance and its two probabilities.
  const Index knots = shift ? Index{SkewedShift::knots} : 1;
  const Index count = knots * mixture.means.size();
  Matrix normals = Matrix::Zero(static_cast<Index>(padded(count)), 4);
  for (Index i = 0; i < count; ++i) {
    normals(i, 0) = mean + mixture.means[i / knots] + (shift ? shift->values()[i % knots] : 0);
    normals(i, 1) = rest + mixture.variances[i / knots];
  }
  link_->expected_probabilities(&normals(0, 0), &normals(0, 1), count, &normals(0, 2), &normals(0, 3));
  out.p(row) = out.complement[row] = 0;
  for (Index i = 0; i < count; ++i) {
    const double share = (shift ? SkewedShift::weights()[i % knots] : 1) / static_cast<double>(mixture.means.size());
    out.p(row) += share * normals(i, 2);
    out.complement[row] += share * normals(i, 3);
  }
}

void Predictor::event_from_draws(const Request& request) const {
  const auto& [block, noise, method, level, out] = request;
  const Index count = draws_.rows();
  Vector log_odds(count);
  Vector probabilities(count);
  Vector complements(count);
  for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
    drawn_predictor(block, n, draws_.data(), count, count, log_odds.data());
    if (noise.mixed.has(n)) {
      log_odds.array() += (noise.mixed.variances(n).array() + noise.variance[n]).sqrt() * normal_scores_.array();
    } else {
      log_odds += std::sqrt(noise.variance[n]) * normal_scores_;
    }
    if (!log_odds.allFinite()) continue;
    if (method == Predictive::exact) {
      link_->probabilities(log_odds.data(), count, probabilities.data(), complements.data());
      out.p(n) = probabilities.mean();
      out.complement[n] = complements.mean();
    }
    if (!level) continue;
    std::array<double, padded(2)> ends{};
    std::tie(ends[0], ends[1]) = central_interval(std::span(log_odds.data(), count), *level);
    link_->probabilities(ends.data(), 2, ends.data(), complements.data());
    out.lower(n) = ends[0];
    out.upper(n) = ends[1];
  }
}

}  // namespace bayeslogit
