#pragma once

#include "bayeslogit/support/linalg/covariance.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {

// N(z | mean, A⁻¹)
struct Gaussian {
  Vector mean;
  SharedCovariance covariance;

  Index size() const { return mean.size(); }
  // ln of the density at the mean: ½ ln|A| − (M/2) ln 2π.
  double log_peak() const { return (covariance->log_det_precision() - static_cast<double>(size()) * log_two_pi) / 2; }
  double log_density(const Vector& z) const { return log_peak() - covariance->whiten(z - mean).squaredNorm() / 2; }
};

}  // namespace bayeslogit
