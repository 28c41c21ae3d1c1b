#pragma once

#include "bayeslogit/data/design/model_spec.hpp"
#include "bayeslogit/data/design/response.hpp"
#include "bayeslogit/support/base/message.hpp"
#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit {

struct Totals {
  std::uint64_t rows_read = 0;
  std::uint64_t rows_used = 0;
  double events = 0;
  double trials = 0;
  // Of which rows were used and their outcomes. Two models can be compared only if theirs are equal.
  std::uint64_t outcome_hash = 0;
  // Of the values that the model takes from the rows used, in any order of rows and however they were written.
  std::uint64_t fingerprint = 0;
  std::uint64_t rows_with_missing = 0;  // dropped for them; a model file does not keep this
  std::uint64_t rows_excluded = 0;      // of those read, by the subset
  std::uint64_t totals_rows = 0;        // skipped, and not among those read
  std::uint64_t strata = 0;             // of matched rows
  std::uint64_t sketch = 0;             // like the fingerprint, but it hardly changes with the last digit of a number

  void operator+=(const Totals& other) {
    rows_read += other.rows_read;
    rows_used += other.rows_used;
    events += other.events;
    trials += other.trials;
    outcome_hash += other.outcome_hash;
    fingerprint += other.fingerprint;
    rows_with_missing += other.rows_with_missing;
    rows_excluded += other.rows_excluded;
    totals_rows += other.totals_rows;
    strata += other.strata;
    sketch += other.sketch;
  }
};

// The columns whose missing values matter.
struct ScreenedColumns {
  std::vector<std::size_t> predictors;
  // A missing value in these drops a row without a word, but only among the first `early_rows` rows.
  std::vector<std::size_t> early;
  std::uint64_t early_rows = 0;
  bool suggests_imputing = false;  // in the note on dropped rows
};

// Drops from the table the rows that cannot be used or that weigh nothing, and checks the counts of the others.
Totals screen_rows(Table& table, const OutcomeReader& outcomes, const ScreenedColumns& columns, MissingPolicy policy,
                   Notes& notes, const Context& context);

// After further rows were removed from a screened table.
void recount_rows(Table& table, const OutcomeReader& outcomes, Totals& totals, const Context& context);

}  // namespace bayeslogit
