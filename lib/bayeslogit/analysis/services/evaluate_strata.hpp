#pragma once

#include "bayeslogit/analysis/services/evaluate.hpp"

namespace bayeslogit {

// score_predictions for a matched model. Each stratum is scored by the probability of its own events, given their
// number, averaged over the posterior.
Evaluation score_strata(const Model& model, const Dataset& data, Predictive method, const Context& context);

}  // namespace bayeslogit
