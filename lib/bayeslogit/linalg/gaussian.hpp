#pragma once

#include <numbers>

#include "bayeslogit/linalg/cholesky.hpp"

namespace bayeslogit {

inline const double log_two_pi = std::log(2 * std::numbers::pi);

// N(z | mean, A⁻¹), held by the factor of its precision A: variances are then sums of squares, never negative.
struct Gaussian {
  Vector mean;
  Cholesky precision;

  Index size() const { return mean.size(); }

  // ln of the density at the mean: ½ ln|A| − (M/2) ln 2π.
  double log_peak() const { return (precision.log_determinant() - static_cast<double>(size()) * log_two_pi) / 2; }
  double log_density(const Vector& z) const { return log_peak() - precision.times_upper(z - mean).squaredNorm() / 2; }
};

}  // namespace bayeslogit
