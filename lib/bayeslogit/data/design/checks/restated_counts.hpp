#pragma once

#include "bayeslogit/data/design/response.hpp"

namespace bayeslogit {

// Where the target counts events: what a numeric column is, such as "the non-events", if it only restates the counts.
std::optional<std::string> restated_counts(const Table& table, const OutcomeReader& outcomes, std::size_t column);

}  // namespace bayeslogit
