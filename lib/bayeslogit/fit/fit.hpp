// One door to the three methods. Each starts from the one before: Laplace, then EP, then sampling.
#pragma once

#include "bayeslogit/inference/cavity.hpp"
#include "bayeslogit/inference/laplace.hpp"
#include "bayeslogit/inference/posterior.hpp"
#include "bayeslogit/inference/sampling/sampling.hpp"
#include "bayeslogit/prior/prior.hpp"

namespace bayeslogit {

struct Fit {
  Posterior posterior;
  double log_evidence = 0;
  int iterations = 0;
  std::optional<SamplingSummary> sampling;
  // EP's Gaussian and its cavities, where EP ran: they leave rows out better than Laplace's.
  std::optional<Gaussian> ep_gaussian;
  CavityRule ep_cavities;
};

// Carries a Laplace fit on to `method`, which is ep or sample.
Fit refine(const RowSource& rows, const Prior& prior, const Approximation& laplace, Method method, std::uint64_t seed,
           const Context& context);

}  // namespace bayeslogit
