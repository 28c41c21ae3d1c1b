// The normal distribution, and the quantiles of a sample.
#pragma once

#include <cmath>
#include <numbers>
#include <span>

namespace bayeslogit {

inline const double log_two_pi = std::log(2 * std::numbers::pi);

inline double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }
double normal_quantile(double p);
// The z for which ±z holds `level` of a standard normal.
inline double central_z(double level) { return -normal_quantile((1 - level) / 2); }

// Interpolated between order statistics. Reorders the values.
double quantile(std::span<double> values, double share);

}  // namespace bayeslogit
