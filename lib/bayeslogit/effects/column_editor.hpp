#pragma once

#include <map>
#include "bayeslogit/design/encoder.hpp"
#include "bayeslogit/design/groups/features.hpp"
#include "bayeslogit/effects/scenario.hpp"

namespace bayeslogit {

// The terms that hold some columns, as a small model of their own that is encoded anew for each scenario.
class ColumnEditor {
 public:
  struct Scratch {
    std::vector<double> cells;
    BlockScratch encoded;
    std::string undefined;  // about the first row that an edit left without a derived value
  };

  // It serves the scenarios that differ from `pattern` only in their values.
  ColumnEditor(const Encoding& encoding, const Layout& layout, std::span<const Binding> bindings,
               const Scenario& pattern);

  // Where the small model's weights stand in the whole model's.
  const std::vector<std::ptrdiff_t>& weights() const { return weights_; }
  // Whether the edits give every row the same features in these terms.
  bool makes_rows_alike() const;
  // Whether they only raise one column that has a straight line, whose slope is then the only weight.
  bool raises_along_line() const;

  // Copies the columns that these terms use, and gives their features as the rows stand.
  const RowBlock& load(const TableBlock& table, Scratch& scratch) const;
  // After load(): their features under a scenario.
  const RowBlock& edit(const TableBlock& table, const Scenario& scenario, Scratch& scratch) const;
  // After edit(): moves the group terms' slopes that depend on the columns in the same way.
  void move_slopes(Scratch& scratch, GroupBlock& groups) const;

 private:
  void derive_again(std::size_t c, const TableBlock& table, const Scenario& scenario, const TableBlock& copy,
                    Scratch& scratch) const;
  TableBlock copy_in(Scratch& scratch, std::size_t rows) const;
  void copy_column(std::size_t c, const TableBlock& table, const TableBlock& copy) const;
  const RowBlock& encode(const TableBlock& copy, Scratch& scratch) const;

  const Encoding& whole_;
  std::span<const Binding> whole_bindings_;
  Scenario pattern_;
  std::vector<std::size_t> dependants_;  // the columns of the copy that are derived from an edited one

  std::map<std::size_t, std::vector<CellValue>> values_;  // of their categorical sources, at level + 1
  std::optional<Encoder> encoder_;                        // its first columns are those edited
  std::vector<const Binding*> sources_;                   // of its columns in the table
  std::vector<Binding> bindings_;  // of its columns in the copy, which holds gaps only where an edit fills them
  BlockLayout cell_layout_;
  std::vector<std::ptrdiff_t> weights_;
  struct MovedSlope {
    std::size_t term;
    std::size_t effect;
    GroupSlope slope;  // in the encoder's encoding
  };
  std::vector<MovedSlope> slopes_;
};

// Whether some column is derived from this one.
bool feeds_derived(const Encoding& encoding, std::size_t column);

// Whether a term holds the column's value, and not just the indicator that it is missing.
bool uses_column(const Encoding& encoding, const Term& term, std::size_t column);

}  // namespace bayeslogit
