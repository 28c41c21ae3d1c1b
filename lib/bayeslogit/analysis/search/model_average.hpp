// The model average Σ p(model | data)·p(w | model, data), as draws of the whole model's weights. A term that a
// model lacks has weights of 0 in its draws.
#pragma once

#include "bayeslogit/analysis/search/search.hpp"

namespace bayeslogit {

struct ModelAverage {
  Posterior posterior;
  std::size_t models = 0;  // that have draws
  bool coarse = false;     // there would be more of them, but for the cost of their fits
};

// Each model gets its share of the draws, rounded up or down, and a Gaussian's draws come in antithetic pairs.
ModelAverage average_models(const std::vector<ScoredSubset>& models, const SubsetFitter& fitter,
                            const SearchOptions& options, const Context& context);

}  // namespace bayeslogit
