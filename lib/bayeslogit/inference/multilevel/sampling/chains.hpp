#pragma once

#include "bayeslogit/inference/multilevel/nested_approximation.hpp"
#include "bayeslogit/inference/multilevel/sampling/draw_sums.hpp"
#include "bayeslogit/inference/sampling/sampling.hpp"
#include "bayeslogit/support/math/linear_map.hpp"

namespace bayeslogit {

// The exact posterior of a multilevel model, by four Markov chains. Each iteration moves the weights by Hamiltonian
// Monte Carlo and then θ by Metropolis steps, in the coordinates of transport.hpp.

inline constexpr double target_chain_ess = 1000;
inline constexpr double largest_useful_se = 0.3;  // of the log evidence

struct SampledGroups {
  GroupPosterior posterior;  // as yet without tables and third cumulants
  DrawSums sums;
  Posterior fixed;
  SamplingSummary summary;
  std::optional<double> log_evidence;  // empty if it could not be sampled to any use
};

// It runs until each of the `quantities` of the fixed effects, and each sd and correlation, has the target size, or
// until it has spent `most_cycles`. The result depends on the seed, and not on the number of threads.
SampledGroups sample_groups(const MultilevelProblem& problem, const Hyperprior& hyperprior,
                            const NestedApproximation& start, const LinearMap& quantities, std::uint64_t seed,
                            double most_cycles, const Context& context);

// Rough processor cycles that this takes.
double group_sampling_cycles(const MultilevelProblem& problem);

}  // namespace bayeslogit
