// Markov chains over models, for when there are too many to list. A Metropolis step adds or drops a term, swaps two
// that can stand in for each other, or moves an interaction with its margins. No model is fitted anew once its
// evidence is known to all chains.
//
// Counting visits would waste those evidences, and renormalising over the models fitted is biased unless they hold
// nearly all of the probability. So each chain's time among the models that the *other* chains have evaluated is shared
// out by their exact weights, and only the rest of its time is counted visit by visit.
#pragma once

#include "bayeslogit/analysis/search/subset_fitter.hpp"

namespace bayeslogit {

inline constexpr std::size_t chain_count = 8;
// For the standard error of every inclusion probability.
inline constexpr double target_inclusion_se = 0.01;
inline constexpr double poor_inclusion_se = 0.02;

struct ChainSummary {
  std::size_t sweeps = 0;            // by each chain after its warm-up; a sweep gives every move its chance
  std::vector<double> inclusion_se;  // by term, from the chains' disagreement
  double largest_gap = 0;            // between two chains, in any inclusion probability

  double largest_se() const;
};

struct ChainSample {
  std::vector<ScoredSubset> models;  // all that were fitted
  ChainSummary summary;
};

struct ChainLimits {
  double target_se = target_inclusion_se;
  double cycles = 0;  // past these the chains stop, target met or not
};

// About what the shortest run takes.
double fewest_chain_fits(const SearchSpace& space);

ChainSample run_chains(const SubsetFitter& fitter, const SearchSpace& space, const TermHints& hints,
                       const ChainLimits& limits, std::uint64_t seed, const Context& context);

}  // namespace bayeslogit
