#pragma once

#include <map>
#include <optional>

#include "bayeslogit/analysis/effects/scenario.hpp"
#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/data/design/groups/features.hpp"

namespace bayeslogit {

// The one path by which a changed column reaches a prediction. The terms, the group terms and the offset that depend
// on some columns form a small model of their own. For each scenario, that model's cells are copied and changed, and
// are then derived and encoded as any rows would be.
class ColumnEditor {
 public:
  // An edit can put a row into a group that training did not see. Each such group takes one of this many further
  // levels of its term, whose effects are drawn from the spread between groups.
  static constexpr std::int32_t spare_levels = 256;

  struct Scratch {
    std::vector<double> cells;
    BlockScratch encoded;
    GroupBlock groups;
    std::string undefined;  // about the first row that an edit left without a derived value
  };

  // It serves the scenarios that differ from `pattern` only in their values. With `population`, every row is in a new
  // group.
  ColumnEditor(const Dataset& data, const Layout& layout, const Scenario& pattern, bool population = false);
  ColumnEditor(const ColumnEditor&) = delete;

  // Where the small model's weights stand in the whole model's.
  const std::vector<std::ptrdiff_t>& weights() const { return weights_; }
  // Whether the edits give every row the same linear predictor in the small model.
  bool makes_rows_alike() const;
  // Whether they only raise one column that has a straight line, whose slope is then the only weight.
  bool raises_along_line() const;
  bool changes_groups() const { return !group_terms_.empty(); }

  // The small model's features and offset under a scenario. With none, the rows stand as they are.
  const RowBlock& edit(const TableBlock& table, const Scenario& scenario, Scratch& scratch) const;
  // After edit(): replaces the levels and slopes of those group terms that it changed.
  void regroup(Scratch& scratch, GroupBlock& groups) const;

 private:
  // A column of the small model.
  struct Column {
    const Binding* source;
    std::optional<std::size_t> edit;  // its place in a scenario
    bool is_derived_again = false;
    std::vector<CellValue> values;  // at level + 1, if it is categorical and another column is derived from it
    // Of a grouping column that is a predictor too: its level for each of the predictor's levels or numbers.
    std::optional<std::map<double, std::int32_t>> group_of_value;
  };

  void add_column(const Dataset& data, std::size_t c, const InputColumn& input);
  TableBlock copy_in(Scratch& scratch, std::size_t rows) const;
  void copy_column(std::size_t c, const TableBlock& table, const TableBlock& copy) const;
  void apply(std::size_t c, const Edit& edit, const TableBlock& table, const TableBlock& copy) const;
  void derive_again(std::size_t c, const TableBlock& table, const TableBlock& copy, Scratch& scratch) const;

  Scenario pattern_;
  std::optional<Encoder> encoder_;  // its first columns are those edited
  std::optional<GroupEncoder> group_encoder_;
  bool population_;
  std::vector<Column> columns_;
  std::vector<Binding> bindings_;  // in the copy, which holds levels in place of codes
  BlockLayout cell_layout_;
  std::vector<std::ptrdiff_t> weights_;
  std::vector<std::size_t> group_terms_;  // their places in the whole model
  std::optional<std::size_t> offset_;     // among the columns
};

// Whether some column is derived from this one.
bool feeds_derived(const Encoding& encoding, std::size_t column);

// Whether a term holds the column's value, and not just the indicator that it is missing.
bool uses_column(const Encoding& encoding, const Term& term, std::size_t column);

bool uses_columns(const Encoding& encoding, const Term& term, std::span<const std::size_t> columns);  // all of them

// Whether the term's groups are named by that column. A predictor stands for the grouping column of its name.
bool groups_by(const Encoding& encoding, const GroupTerm& term, std::size_t column);

// A group's slope as a term, without a name.
Term term_of(const GroupSlope& slope);

}  // namespace bayeslogit
