// Which matched set each row belongs to.
#pragma once

#include "bayeslogit/data/design/response.hpp"

namespace bayeslogit {

// Rewrites the first of the response's strata columns so that it has one code for each set, and the sets' name. A row
// that lacks any of its ids has no set. It does nothing to the table of a model without strata.
void identify_sets(Table& table, const Response& response);

// Fails if the sets are plainly several each: another column divides them into parts with one event apiece. The
// `predictors` that the user named are not tried.
void require_single_sets(const Table& table, const OutcomeReader& outcomes, const std::vector<std::string>& predictors);

}  // namespace bayeslogit
