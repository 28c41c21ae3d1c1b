// What the encoding needs to know of the rows used.
#pragma once

#include "bayeslogit/data/design/encoder.hpp"
#include "bayeslogit/data/design/response.hpp"
#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit {

struct Dataset;

struct LevelCount {
  double trials = 0;
  double events = 0;

  void operator+=(const LevelCount& other) { *this = {trials + other.trials, events + other.events}; }
};

// It passes over NaN.
struct ValueRange {
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;

  void add(double x) { *this += {x, x}; }
  void operator+=(const ValueRange& other) {
    *this = {std::min(least, other.least), std::max(greatest, other.greatest)};
  }
};

struct ColumnSummary {
  ColumnStats spread;               // of numbers
  std::vector<LevelCount> by_code;  // of text, at code + 1
};

// For a column whose levels are not yet bound.
Binding binding_of(const Dataset& data, std::size_t position, bool is_auxiliary);

std::vector<ColumnSummary> summarise_columns(const Dataset& data, std::span<const Binding> columns,
                                             const Context& context);

// Sets the spread of each variable that is neither a plain column nor a spline.
void measure_transforms(const Dataset& data, std::span<Variable> variables, const Context& context);

// The sums overflow if a cell is huge, which does no harm in a column that only feeds bins() or the like. The origin
// then stands in for the mean, and half the range for the sd.
ColumnStats with_finite_moments(ColumnStats stats);

// Where this rank's rows stand among those that the table still holds.
Communicator::Position global_rows(const Table& table);

// Over this rank's rows.
LevelCount total_outcomes(const Table& table, const OutcomeReader& outcomes);

}  // namespace bayeslogit
