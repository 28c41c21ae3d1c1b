// Expectation propagation (Bishop, 10.7). Each trial's likelihood is replaced by a Gaussian site
// exp(νa − ½τa²) in the row's linear predictor a, so that
//
//   A = S0⁻¹ + Σ τ φφᵀ
//
// A site is right when the posterior has the mean and variance of the tilted density: the posterior without that
// site (the cavity), times the true likelihood. All sites move at once, in damped steps, from Laplace's.
// A row of m trials is m equal sites, events and non-events apart, so aggregating rows changes nothing.
#pragma once

#include <memory>

#include "bayeslogit/inference/laplace/cavity.hpp"
#include "bayeslogit/inference/laplace/laplace.hpp"
#include "bayeslogit/inference/laplace/problem.hpp"

namespace bayeslogit {

class SiteStore;

struct EpPosterior {
  Approximation approximation;  // its normaliser is EP's log evidence
  std::shared_ptr<const SiteStore> sites;
  CavityRule cavities;
};

struct EpOptions {
  int most_sweeps = 3000;
  // On the size of an undamped step, in posterior sds, as a root mean square over the M directions.
  double tolerance = 1e-5;
  const SiteStore* first_sites = nullptr;  // for the same rows, in place of Laplace's
};

// `start` is the Gaussian that the first sites give. The likelihood must have a Tilting, and the prior be normal.
// Throws an Error of Fault::fit if the sites do not converge.
EpPosterior ep_posterior(const Problem& problem, Gaussian start, const Context& context, const EpOptions& options = {});

}  // namespace bayeslogit
