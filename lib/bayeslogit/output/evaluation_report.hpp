#pragma once

#include "bayeslogit/analysis/services/evaluate.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

std::string evaluation_summary(const Model& model, const Evaluation& evaluation, double level);
std::string evaluation_json(const Response& response, const Evaluation& evaluation, const Notes& notes);

// Expected against observed events, for a batch that is about to be learned from.
std::string batch_score_line(const Response& response, const Evaluation& evaluation);

}  // namespace bayeslogit
