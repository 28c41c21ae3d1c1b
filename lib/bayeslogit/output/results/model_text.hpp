// Lines about a model that several summaries share.
#pragma once

#include "bayeslogit/analysis/model/model.hpp"

namespace bayeslogit {

// "Modelling P(low = 1): 59 events in 189 rows."
std::string outcome_line(const Model& model);
// "59 events in 189 rows"
std::string events_text(const Response& response, const Totals& totals);
std::string prior_line(const Model& model);
// What must stand under a log evidence that was maximised or summed. Mostly nothing.
std::string evidence_caveats(const Model& model);

}  // namespace bayeslogit
