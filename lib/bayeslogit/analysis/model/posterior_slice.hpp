// The true log posterior along a line through its mode, to set beside the Gaussian that stands for it.
//
// For a coefficient cᵀw with sd σ, the line is w(z) = mode + z·A⁻¹c / σ. The coefficient is then z sds from its mode,
// the others are where the Gaussian expects them given that, and the Gaussian's log density falls by z²/2.
#pragma once

#include "bayeslogit/data/design/encoding.hpp"
#include "bayeslogit/inference/laplace/problem.hpp"

namespace bayeslogit {

struct PosteriorSlice {
  std::string name;  // empty for the log-odds with every variable at its mean
  double mode = 0;
  double sd = 0;
  double shift = 0;  // of the mean from the mode, in sds
  std::vector<double> z;
  std::vector<double> log_density;  // less its value at the mode
};

// For the coefficient whose mean is furthest from its mode, by `mean_shift`.
PosteriorSlice worst_slice(const Problem& problem, const Encoding& encoding, const Gaussian& laplace,
                           const Vector& mean_shift, const Context& context);

}  // namespace bayeslogit
