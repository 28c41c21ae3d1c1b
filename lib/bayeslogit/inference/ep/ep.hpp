// Expectation propagation (Bishop, 10.7). Each trial's likelihood σ(±a) is replaced by a Gaussian site
// exp(νa − ½τa²) in the row's log-odds, so that
//
//   A = S0⁻¹ + Σ τ φφᵀ
//
// A site is right when the posterior has the mean and variance of the tilted density: the posterior without that
// site (the cavity), times the true likelihood. All sites move at once, in damped steps, from Laplace's.
// A row of m trials is m equal sites, events and non-events apart, so aggregating rows changes nothing.
#pragma once

#include "bayeslogit/inference/cavity.hpp"
#include "bayeslogit/inference/laplace.hpp"
#include "bayeslogit/prior/prior.hpp"

namespace bayeslogit {

struct EpPosterior {
  Approximation approximation;  // its normaliser is EP's log evidence
  CavityRule cavities;          // owns the sites
};

// The prior must be proper and normal. Throws an Error of Fault::fit if the sites do not settle.
EpPosterior ep_posterior(const RowSource& rows, const Prior& prior, const Approximation& laplace,
                         const Context& context);

}  // namespace bayeslogit
