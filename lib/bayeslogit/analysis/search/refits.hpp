// Carries a search's Laplace evidences on to EP or sampling, which cost tens to thousands of times as much.
//
// If not all models can be refitted, then some are chosen across the posterior, and the rest from its top. Laplace's
// error is nearly a sum over a model's terms, so a regression on those refits corrects the other models' evidences.
#pragma once

#include "bayeslogit/analysis/search/subset_fitter.hpp"

namespace bayeslogit {

struct SearchRefits {
  std::size_t count = 0;
  double share = 0;                 // of the probability, that the refitted models hold
  double correction_error = 0;      // in the others' log evidence: the root mean square of left-out residuals
  std::size_t short_of_target = 0;  // models whose sampling was
  double variance_inflation = 1;    // of a chain's averages, by the change of weights
};

// Refits at most `most` models, and brings the figures of all up to date.
SearchRefits refit_models(std::vector<ScoredSubset>& models, const SubsetFitter& fitter, Method method,
                          std::size_t most, std::uint64_t seed, const Context& context);

}  // namespace bayeslogit
