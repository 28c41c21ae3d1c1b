// The normal distribution, and the quantiles of a sample.
#pragma once

#include <cmath>
#include <numbers>
#include <span>
#include <utility>

namespace bayeslogit {

inline const double log_two_pi = std::log(2 * std::numbers::pi);

inline double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }
double normal_quantile(double p);
// The z for which ±z holds `level` of a standard normal.
inline double central_z(double level) { return -normal_quantile((1 - level) / 2); }

// Interpolated between order statistics. Reorders the values.
double quantile(std::span<double> values, double share);
// The two quantiles that hold `level` of the values between them.
inline std::pair<double, double> central_interval(std::span<double> values, double level) {
  return {quantile(values, (1 - level) / 2), quantile(values, (1 + level) / 2)};
}

}  // namespace bayeslogit
