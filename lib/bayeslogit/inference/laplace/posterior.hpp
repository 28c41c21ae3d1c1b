#pragma once

#include "bayeslogit/support/linalg/gaussian.hpp"

namespace bayeslogit {

struct GroupPosterior;
struct Pooling;

// A Gaussian, or equally weighted draws together with their mean and covariance.
struct Posterior {
  Gaussian gaussian;
  Matrix draws;  // one a column, in random order, and a multiple of 8 of them
  // In a multilevel model the above are of the fixed effects, and this is of all the weights.
  std::shared_ptr<const GroupPosterior> groups;
  double degrees_of_freedom = HUGE_VAL;    // if finite, it is a multivariate t whose scale is the Gaussian's covariance
  std::shared_ptr<const Pooling> pooling;  // if it pools several imputations

  bool has_draws() const { return draws.cols() > 0; }
};

}  // namespace bayeslogit
