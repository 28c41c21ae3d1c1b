#pragma once

#include "bayeslogit/linalg/gaussian.hpp"

namespace bayeslogit {

// A Gaussian, or equally weighted draws together with their mean and covariance.
struct Posterior {
  Gaussian gaussian;
  Matrix draws;  // one a column, in random order, and a multiple of 8 of them

  bool has_draws() const { return draws.cols() > 0; }
};

}  // namespace bayeslogit
