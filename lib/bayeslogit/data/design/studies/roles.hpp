// Which columns describe a study, and what those do not go with.
#pragma once

#include "bayeslogit/data/design/model_spec.hpp"
#include "bayeslogit/data/design/response.hpp"
#include "bayeslogit/data/table/reader.hpp"

namespace bayeslogit {

// Sets the response's study from the names as typed. Its other roles must be set already.
void resolve_study(const ModelSpec& spec, const Formula& formula, const Schema& layout, Response& response);

// Why the missing values of this model cannot be imputed several times. Empty if they can.
std::optional<Message> why_no_imputing(const Formula& formula, const Response& response);

std::vector<std::size_t> auxiliary_positions(const Table& table, const StudyDesign& study);

}  // namespace bayeslogit
