#pragma once

#include "bayeslogit/analysis/services/evidence.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// Past 24 terms it shows those with the most evidence, unless `all_terms`.
std::string evidence_summary(const Model& model, const ModelEvidence& evidence, bool all_terms);
std::string evidence_json(const Model& model, const ModelEvidence& evidence, const Notes& notes);

std::string comparison_summary(const Response& response, const Comparison& comparison);
std::string comparison_json(const Comparison& comparison, const Notes& notes);

}  // namespace bayeslogit
