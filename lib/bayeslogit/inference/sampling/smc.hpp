// Tempered sequential Monte Carlo, for a posterior that no Gaussian is close to.
//
// Pilot populations, which resample, find a better frame, the ladder of β and the leapfrog steps. The particles that
// are reported then climb that fixed ladder without resampling (annealed importance sampling). So they stay
// independent, the evidence stays unbiased, and the ESS, the standard error and k mean what they do without tempering.
#pragma once

#include "bayeslogit/inference/sampling/sampling.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit {

struct TemperingLimits {
  double evaluations = 0;  // of the gradient
  double draws = 0;
  SamplingTarget target;
};

SampledPosterior sample_by_tempering(const Problem& problem, const Gaussian& start, Stream stream,
                                     const TemperingLimits& limits, const Context& context);

}  // namespace bayeslogit
