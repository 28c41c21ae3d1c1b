// A search over the sub-models of a model. Each is scored by its evidence and its prior weight:
//
//   p(model | data) ∝ p(data | model)·p(model)
//
// and a term's inclusion probability is the sum of this over the models that have it.
#pragma once

#include "bayeslogit/analysis/search/chains.hpp"
#include "bayeslogit/analysis/search/refits.hpp"

namespace bayeslogit {

inline constexpr std::size_t most_listed_subsets = 65'536;

struct SearchOptions {
  ModelPrior model_prior = ModelPrior::beta_binomial;
  std::vector<std::size_t> always;  // terms
  Method method = Method::laplace;
  std::uint64_t seed = 1;
  double effort = 1;  // multiplies each limit on work
  std::size_t most_listed = most_listed_subsets;

  // What a stage may take if it can do with less: about half a minute on two cores.
  double work_budget() const { return 1e11 * effort; }
};

// Vectors by term have the intercept first.
struct Search {
  std::vector<ScoredSubset> models;  // all that were fitted, with like models together
  std::vector<double> inclusion;
  TermSet fixed;                        // not free to leave
  std::vector<std::size_t> certain;     // free, but shown to be needed, so that models without them were not fitted
  std::vector<double> prior_inclusion;  // empty if interactions make it too hard to find
  std::optional<double> log_evidence;   // of the average; likewise, and empty after a chain
  std::optional<ChainSummary> chains;   // unless the models were listed
  std::optional<SearchRefits> refits;   // unless the method is Laplace

  // The likeliest first.
  std::vector<ScoredSubset> leading(std::size_t count) const;
};

Search search_models(const SubsetFitter& fitter, const SearchOptions& options, const Context& context);

// How many models there is time to fit by the method.
std::size_t affordable_refits(const SubsetFitter& fitter, const SearchOptions& options);

}  // namespace bayeslogit
