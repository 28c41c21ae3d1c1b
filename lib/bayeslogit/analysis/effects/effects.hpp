// Average effects: how the average risk changes when a column moves in every term that holds it. And those risks.
#pragma once

#include "bayeslogit/analysis/effects/average_risk.hpp"

namespace bayeslogit {

// With none of the three: each level against the reference, the higher of two numbers against the lower, or a rise by
// a round number near the sd.
struct Move {
  std::size_t column = 0;
  std::optional<double> step;
  std::optional<std::size_t> level;
  std::optional<std::array<double, 2>> ends;  // from and to: numbers, or indices of levels
};

// A column that takes each of these numbers, or indices of levels, in every row.
struct Assignment {
  std::size_t column = 0;
  std::vector<double> values;
  bool is_range = false;  // so the values are a grid, along which a figure draws a curve
};

struct Conditions {
  std::vector<Assignment> at;  // every combination is taken, the last varying fastest
  Scale scale = Scale::difference;
  std::optional<double> above;

  // The place of the first assignment that is a range.
  std::optional<std::size_t> range() const;
};

// Where a result holds.
struct Circumstances {
  std::vector<Setting> at;
  std::vector<Setting> by;
  std::string outcome;  // the class or grade; empty for a binary outcome
};

struct Effect {
  std::string name;  // the column's, with [LEVEL] for a categorical
  std::size_t column = 0;
  std::optional<double> step;  // of a numeric column
  std::string from;            // empty where each row rises from its own value
  std::string to;
  Circumstances where;
  Risk change;
};

struct Effects {
  std::vector<Effect> effects;
  std::vector<Effect> differences;  // of each subgroup's effect against that of the first
  std::vector<Setting> first_subgroup;
  std::vector<std::string> cautions;  // for each column of the subgroups that cannot modify some effect
  RiskEffort effort;
  std::vector<std::string> omitted;  // for each default move that a derived column rules out: the column, and why
  std::optional<std::size_t> range;  // as in the Conditions
};

struct AverageRisk {
  Circumstances where;
  std::uint64_t rows = 0;
  Risk risk;
  std::optional<double> observed;  // the share of the subgroup that has the outcome, if no column is set
};

struct AverageRisks {
  std::vector<AverageRisk> risks;
  RiskEffort effort;
  std::optional<std::size_t> range;  // as in the Conditions
};

// The round number nearest the sd: 1, 2 or 5 times a power of ten, but no fraction of what looks like a count.
double round_step(const ColumnStats& spread);
// Whether the column looks as if it holds only whole numbers.
bool looks_whole(const ColumnStats& spread);
// Without the digits that are small beside the column's sd, and within its range.
double round_value(const ColumnStats& spread, double x);

// A number, or the level with that index.
std::string value_text(const InputColumn& column, double value);

// That of one of the encoding's columns in a row. A missing number is NaN.
double value_in_row(const Dataset& data, std::size_t column, const TableBlock& block, std::size_t row);

// The columns of the file that some term depends on, in the order of their first terms.
std::vector<std::size_t> movable_columns(const Encoding& encoding);

// Those, and after them the file's other columns that reach a prediction: in an offset, in a slope or as a group.
std::vector<std::size_t> settable_columns(const Encoding& encoding);

// Whether the model lets a column's effect on the linear predictor depend on the value of `modifier`.
bool modifies(const Encoding& encoding, std::size_t modifier, std::size_t column);

// Both fail if a step or a value takes a row to where a term is undefined.
Effects average_effects(const Dataset& data, const Subgroups& subgroups, const Posterior& posterior,
                        std::span<const Move> moves, const Conditions& conditions, const RiskOptions& options,
                        const Context& context);
AverageRisks risks_under(const Dataset& data, const Subgroups& subgroups, const Posterior& posterior,
                         const Conditions& conditions, const RiskOptions& options, const Context& context);

}  // namespace bayeslogit
