// What the encoding needs to know of the rows used.
#pragma once

#include "bayeslogit/data/design/encoding.hpp"
#include "bayeslogit/data/design/response.hpp"
#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit {

struct LevelCount {
  double trials = 0;
  double events = 0;
};

// A function of a block's rows that gives a padded column, in `room` or elsewhere.
struct NumericSeries {
  std::function<const double*(const TableBlock& block, double* room)> values;
  bool has_missing = false;  // NaN, which is passed over
};

struct Statistics {
  std::vector<ColumnStats> spreads;             // for each series
  std::vector<std::vector<LevelCount>> counts;  // for each text column, at code + 1
};

// The sums overflow if a cell is huge, which does no harm in a column that only feeds bins() or the like. The origin
// then stands in for the mean, and half the range for the sd.
ColumnStats with_finite_moments(ColumnStats stats);

// Where this rank's rows stand among those that the table still holds.
Communicator::Position global_rows(const Table& table);

Statistics gather_statistics(const Table& table, const OutcomeReader& outcomes, std::span<const NumericSeries> series,
                             std::span<const std::size_t> text_columns, const Context& context);

}  // namespace bayeslogit
