#pragma once

#include "bayeslogit/data/design/dataset.hpp"

namespace bayeslogit {

// The strata of a matched study.

// The recursion of likelihood/stratum.hpp has a state for each pair of an event and a non-event.
inline constexpr double most_stratum_states = 2.5e7;

// Takes out the terms that are constant within every stratum, unless an interaction that is not holds them. Returns
// their names.
std::vector<std::string> drop_constant_terms(const Table& table, const OutcomeReader& outcomes,
                                             std::vector<Product>& terms);

// Drops the screened rows of strata that have only one outcome, and corrects the totals. Returns the number of each
// remaining row's stratum. Fails if none is left, if a weight is a fraction, or if a stratum is too large.
// In training, it tells the response whether the weights count whole sets.
std::vector<std::int32_t> keep_informative_strata(Table& table, const OutcomeReader& outcomes, Response& response,
                                                  bool is_training, Totals& totals, Notes& notes,
                                                  const Context& context);

// Marks the intercept, and each other term that is constant within every stratum, as absorbed. The note also names
// those that were `dropped`. Fails if no term is left.
void absorb_constant_terms(Dataset& data, std::vector<std::string> dropped, Notes& notes);

// For new rows: names the absorbed terms that have started to vary.
void note_varying_absorbed_terms(const Dataset& data, Notes& notes);

}  // namespace bayeslogit
