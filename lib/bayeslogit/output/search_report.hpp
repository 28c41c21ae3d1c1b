// What evidence --search prints. `top` is the number of leading models to list.
#pragma once

#include "bayeslogit/analysis/services/search.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

std::string search_summary(const Model& model, const SearchOutcome& outcome, std::size_t top);

std::string search_json(const Model& model, const SearchOutcome& outcome, std::size_t top, const Notes& notes);

}  // namespace bayeslogit
