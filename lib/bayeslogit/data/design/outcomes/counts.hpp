// A target that goes with trials: the number of events among them, or their share.
#pragma once

#include "bayeslogit/data/design/response.hpp"

namespace bayeslogit {

// Whether a target with trials runs from 0 to 1 and has fractions.
bool has_proportions(const Table& table, const OutcomeReader& outcomes);

// Replaces each proportion by its count of events, with a note. Fails where no count gives that proportion.
void count_events(Table& table, const OutcomeReader& outcomes, Notes& notes);

// What a numeric column is, such as "the non-events", if it only restates the counts.
std::optional<std::string> restated_counts(const Table& table, const OutcomeReader& outcomes, std::size_t column);

}  // namespace bayeslogit
