// The sets, or strata, of a matched study.
#pragma once

#include "bayeslogit/data/design/dataset.hpp"

namespace bayeslogit {

// Rewrites the first of the response's strata columns so that it has one code for each set, and the sets' name. A row
// that lacks any of its ids has no set.
void identify_sets(Table& table, const Response& response);

// Fails if the sets are plainly several each: another column divides them into parts with one event apiece. The
// `predictors` that the user named are not tried.
void require_single_sets(const Table& table, const OutcomeReader& outcomes, const std::vector<std::string>& predictors);

// Takes out the terms that are constant within every stratum, unless an interaction that is not holds them. Returns
// their names.
std::vector<std::string> drop_constant_terms(const Table& table, const OutcomeReader& outcomes,
                                             std::vector<Product>& terms);

// Drops the screened rows of strata that have only one outcome, corrects the totals, and numbers the other rows'
// strata. Fails if none is left, if a weight is a fraction, or if a stratum is too large. In training, it tells the
// response whether the weights count whole sets.
void keep_informative_strata(Dataset& data, bool is_training, Notes& notes, const Context& context);

// Marks the intercept, and each other term that is constant within every stratum, as absorbed. The note also names
// those that were `dropped`. Fails if no term is left.
void absorb_constant_terms(Dataset& data, std::vector<std::string> dropped, Notes& notes);

// For new rows: names the absorbed terms that have started to vary.
void note_varying_absorbed_terms(const Dataset& data, Notes& notes);

}  // namespace bayeslogit
