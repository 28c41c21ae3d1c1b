#include "bayeslogit/support/math/logistic.hpp"

#include <algorithm>
#include <array>

#include "bayeslogit/support/math/kernels.hpp"
#include "bayeslogit/support/math/normal.hpp"
#include "bayeslogit/support/parallel/block_store.hpp"

namespace bayeslogit {
namespace {

// E[σ], E[σ′] and E[σ″] under the normal, which are Z and its first two derivatives.
struct Expectations {
  double value = 0;
  double first = 0;
  double second = 0;

  LogisticNormal logarithm() const {
    const double gradient = first / value;
    return {std::log(value), gradient, gradient * gradient - second / value};
  }
};

// Below this variance the series E[f] = f + (v/2) f″ + (v²/8) f⁗ + … is good to 2e-8 with five terms.
constexpr double series_limit = kernels::least_trapezoid_variance;

// Farther out, a tiny second derivative would come as a difference of ones, and ln Z as the log of nearly 1.
bool suits_kernels(double mean, double variance) {
  return variance <= kernels::greatest_trapezoid_variance && std::abs(mean) <= kernels::greatest_trapezoid_mean;
}

// At −|mean|, for the rows that suit the kernels and not the series.
struct TrapezoidSums {
  TrapezoidSums(const double* mean, const double* variance, std::size_t rows) {
    kernels::sigmoid_expectations(mean, variance, rows, value.data(), first.data(), second.data());
  }
  Expectations at(std::size_t n, double mean) const {
    const double sign = std::copysign(1.0, mean);
    return {(1 + sign) / 2 - sign * value[n], first[n], -sign * second[n]};
  }

  std::array<double, block_rows> value;
  std::array<double, block_rows> first;
  std::array<double, block_rows> second;
};

// The derivatives of σ are polynomials in q = y(1 − y), the even ones times 1 − 2y. This returns E[σ] − y.
double series_correction(double y, double complement, double v) {
  const double q = y * complement;
  const double fourth = 1 - 12 * q;
  const double sixth = 1 + q * (-60 + 360 * q);
  const double eighth = 1 + q * (-252 + q * (5040 - 20160 * q));
  return q * (complement - y) * v / 2 * (1 + v / 4 * (fourth + v / 6 * (sixth + v / 8 * eighth)));
}

Expectations by_series(double y, double complement, double v) {
  const double q = y * complement;
  const double third = 1 - 6 * q;
  const double fourth = 1 - 12 * q;
  const double fifth = 1 + q * (-30 + 120 * q);
  const double sixth = 1 + q * (-60 + 360 * q);
  const double seventh = 1 + q * (-126 + q * (1680 - 5040 * q));
  const double eighth = 1 + q * (-252 + q * (5040 - 20160 * q));
  const double ninth = 1 + q * (-510 + q * (17640 + q * (-151200 + 362880 * q)));
  const double tenth = 1 + q * (-1020 + q * (52920 + q * (-604800 + 1814400 * q)));
  return {y + series_correction(y, complement, v),
          q * (1 + v / 2 * (third + v / 4 * (fifth + v / 6 * (seventh + v / 8 * ninth)))),
          q * (complement - y) * (1 + v / 2 * (fourth + v / 4 * (sixth + v / 6 * (eighth + v / 8 * tenth))))};
}

// The trapezoid rule's error falls like exp(−2π²/h) for σ, whose poles are at ±iπ, and faster for a Gaussian.
constexpr double widest_step = 0.75;
constexpr double widest_sd_by_nodes = 6;

// Nodes spread over the normal. σ shifts its mass up by sd/2 at a mean of −v/2, and never by more than sd.
Expectations over_normal(double mean, double sd) {
  const double step = widest_step / std::max(1.0, sd);
  const int below = static_cast<int>(6.75 / step);
  const int above = static_cast<int>((6.75 + (mean < -sd * sd / 2 ? sd : sd / 2)) / step) + 1;
  // Successive exponentials and Gaussian weights follow by multiplication.
  const double start = -below * step;
  double odds = std::exp(mean + sd * start);
  double weight = std::exp(-start * start / 2) * step * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  double weight_ratio = std::exp(-step * (start + step / 2));
  const double odds_ratio = std::exp(sd * step);
  const double ratio_ratio = std::exp(-step * step);
  Expectations sums;
  for (int node = -below; node <= above; ++node) {
    const double complement = 1 / (1 + odds);
    const double y = odds * complement;
    sums.value += weight * y;
    sums.first += weight * y * complement;
    sums.second += weight * y * complement * (complement - y);
    odds *= odds_ratio;
    weight *= weight_ratio;
    weight_ratio *= ratio_ratio;
  }
  return sums;
}

// Φ(z)/φ(z), by its continued fraction where both would underflow.
double mills_ratio(double z) {
  if (z > -25) return normal_cdf(z) * std::exp(z * z / 2) * std::sqrt(2 * std::numbers::pi);
  double fraction = -z;
  for (int k = 8; k > 0; --k) fraction = -z + k / fraction;
  return 1 / fraction;
}

// Nodes spread over the logistic, for a wide normal: Z = ∫ Φ((μ − t)/sd) σ′(t) dt. For −v/2 ≤ mean ≤ 0.
LogisticNormal over_logistic(double mean, double sd) {
  const double centre = mean / sd;
  Expectations sums;  // in units of φ(centre), which may underflow
  for (int node = -64; node <= 40; ++node) {
    const double t = node * widest_step;
    const double z = (mean - t) / sd;
    const double weight = widest_step * std::exp(t / sd * (centre + z) / 2) / (2 + 2 * std::cosh(t));
    sums.value += weight * mills_ratio(z);
    sums.first += weight / sd;
    sums.second -= weight * z / (sd * sd);
  }
  LogisticNormal result = sums.logarithm();
  result.log_mass -= (centre * centre + std::log(2 * std::numbers::pi)) / 2;
  return result;
}

// 1 − Z(−μ), from Z at −μ.
LogisticNormal complement_of(const LogisticNormal& other) {
  const double mass = std::exp(other.log_mass);
  const double odds = mass / (1 - mass);
  const double gradient = odds * other.gradient;
  return {std::log1p(-mass), gradient,
          gradient * gradient + odds * (other.gradient * other.gradient - other.negative_hessian)};
}

}  // namespace

LogisticNormal logistic_normal(double mean, double variance) {
  if (!std::isfinite(mean + variance)) return {NAN, NAN, NAN};
  if (mean > 0) return complement_of(logistic_normal(-mean, variance));
  // This far out, σ(a) = eᵃ − e²ᵃ to the last digit.
  if (mean + 1.5 * variance < -40) return {mean + variance / 2, 1, std::exp(mean + 1.5 * variance)};
  const double sd = std::sqrt(variance);
  if (mean < -variance / 2) {
    // σ(a) = eᵃ σ(−a), so Z(μ) = exp(μ + v/2) Z(−μ − v), which brings the far tail within reach.
    // Each reflection gains only v, so a narrow normal is integrated after the first.
    const double image = std::max(-mean - variance, -variance / 2);
    const LogisticNormal mirrored = image > 0 && sd <= widest_sd_by_nodes
                                        ? complement_of(over_normal(-image, sd).logarithm())
                                        : logistic_normal(image, variance);
    return {mean + variance / 2 + mirrored.log_mass, 1 - mirrored.gradient, mirrored.negative_hessian};
  }
  return sd <= widest_sd_by_nodes ? over_normal(mean, sd).logarithm() : over_logistic(mean, sd);
}

void logistic_normal(const double* mean, const double* variance, std::size_t rows, LogisticNormal* out) {
  std::array<double, block_rows> y;
  std::array<double, block_rows> complement;
  std::array<double, block_rows> mass;
  kernels::sigmoids(mean, rows, y.data(), complement.data());
  mass.fill(1);
  const TrapezoidSums trapezoid(mean, variance, rows);
  for (std::size_t n = 0; n < rows; ++n) {
    const Expectations sums = variance[n] > series_limit && suits_kernels(mean[n], variance[n])
                                  ? trapezoid.at(n, mean[n])
                                  : by_series(y[n], complement[n], std::min(variance[n], series_limit));
    const double inverse = 1 / sums.value;
    mass[n] = sums.value;
    out[n].gradient = sums.first * inverse;
    out[n].negative_hessian = out[n].gradient * out[n].gradient - sums.second * inverse;
  }
  kernels::logarithms(mass.data(), rows, y.data());
  for (std::size_t n = 0; n < rows; ++n) {
    out[n].log_mass = y[n];
    if (!suits_kernels(mean[n], variance[n])) out[n] = logistic_normal(mean[n], variance[n]);
  }
}

void expected_sigmoids(const double* mean, const double* variance, std::size_t rows, double* p, double* complement) {
  kernels::sigmoids(mean, rows, p, complement);
  for (std::size_t n = 0; n < rows; ++n) {
    const double correction = series_correction(p[n], complement[n], variance[n]);
    p[n] += correction;
    complement[n] -= correction;
  }
  const TrapezoidSums trapezoid(mean, variance, rows);
  for (std::size_t n = 0; n < rows; ++n) {
    if (variance[n] <= series_limit) continue;
    const double smaller = suits_kernels(mean[n], variance[n])
                               ? trapezoid.value[n]
                               : std::exp(logistic_normal(-std::abs(mean[n]), variance[n]).log_mass);
    p[n] = mean[n] < 0 ? smaller : 1 - smaller;
    complement[n] = mean[n] < 0 ? 1 - smaller : smaller;
  }
}

}  // namespace bayeslogit
