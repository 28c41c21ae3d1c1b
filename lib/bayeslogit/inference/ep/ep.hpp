// Expectation propagation (Bishop, 10.7). Each trial's likelihood is replaced by a Gaussian site
// exp(νa − ½τa²) in the row's linear predictor a, so that
//
//   A = S0⁻¹ + Σ τ φφᵀ
//
// A site is right when the posterior has the mean and variance of the tilted density: the posterior without that
// site (the cavity), times the true likelihood. All sites move at once, in damped steps, from Laplace's.
// A row of m trials is m equal sites, events and non-events apart, so aggregating rows changes nothing.
#pragma once

#include "bayeslogit/inference/laplace/cavity.hpp"
#include "bayeslogit/inference/laplace/laplace.hpp"
#include "bayeslogit/inference/laplace/problem.hpp"

namespace bayeslogit {

struct EpPosterior {
  Approximation approximation;  // its normaliser is EP's log evidence
  CavityRule cavities;          // owns the sites
};

inline constexpr int most_ep_sweeps = 3000;

// The likelihood must have a Tilting, and the prior normal. Throws an Error of Fault::fit if the sites do not converge.
EpPosterior ep_posterior(const Problem& problem, const Approximation& laplace, const Context& context,
                         int most_sweeps = most_ep_sweeps);

}  // namespace bayeslogit
