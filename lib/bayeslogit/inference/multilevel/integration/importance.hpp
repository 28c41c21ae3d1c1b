// Integrates over many sds and correlations, where a lattice would need too many fits.
//
// A cheap surrogate of the density is sampled by adaptive importance sampling. Fits at a few of the draws then show how
// the density differs from it. That difference is smooth, so it is regressed on a quadratic, and the draws are
// reweighted by the regression. What the regression leaves gives the error. Where that would not do and fits are cheap,
// every draw is fitted instead.
#pragma once

#include "bayeslogit/inference/multilevel/integration/integral.hpp"

namespace bayeslogit {

struct HyperSurrogate {
  std::function<double(const Vector& theta)> log_density;  // threads may call it at once
  bool has_moments = false;                                // it is the density's own, which also has the weights
  Vector centre;                                           // and a guess at the covariance of θ
  Matrix covariance;
};

// The result has nodes only if the surrogate has moments.
HyperIntegral integrate_by_importance(HyperDensity& density, const HyperSurrogate& surrogate, bool for_mass_only,
                                      const Context& context);

}  // namespace bayeslogit
