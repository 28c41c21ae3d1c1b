#pragma once

#include "bayeslogit/inference/multilevel/sampling/transport.hpp"

namespace bayeslogit {

// The evidence, by annealed importance sampling (Neal 2001). Each particle draws θ from the proposal and z from N(0,
// I), and then moves as β rises from 0 to 1. The mean of the weights has no bias.
struct AnnealedEvidence {
  double log_evidence = 0;
  double se = HUGE_VAL;
};

// `step` suits the posterior. The work is bounded by `most_gradients`.
AnnealedEvidence anneal(const Transport& transport, const ThetaProposal& proposal, double step, double most_gradients,
                        Stream stream, const Context& context);

}  // namespace bayeslogit
