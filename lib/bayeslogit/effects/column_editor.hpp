#pragma once

#include <map>
#include "bayeslogit/design/encoder.hpp"
#include "bayeslogit/design/groups/features.hpp"

namespace bayeslogit {

// The terms that hold one column, as a small model of their own that is encoded anew for each value of the column.
// A missing value is taken as the mean that was imputed for it, and its indicator is not among these terms, so it
// stays.
class ColumnEditor {
 public:
  struct Scratch {
    std::vector<double> cells;
    BlockScratch encoded;
    std::string undefined;  // about the first row that an edit left without a derived value
  };

  ColumnEditor(const Encoding& encoding, const Layout& layout, std::span<const Binding> bindings, std::size_t column);

  // Where the small model's weights stand in the whole model's.
  const std::vector<std::ptrdiff_t>& weights() const { return weights_; }
  // Whether other columns share a term with it. If none does, setting it gives every row the same features.
  bool has_partners() const { return sources_.size() > 1 || !slopes_.empty(); }

  // Copies the columns that these terms use, and gives their features as the rows stand.
  const RowBlock& load(const TableBlock& table, Scratch& scratch) const;
  // After load(): the features with the column raised by `step`, or set to a number or to the index of a level.
  const RowBlock& raised(const TableBlock& table, double step, Scratch& scratch) const;
  const RowBlock& set(const TableBlock& table, double value, Scratch& scratch) const;

  // After one of those two: moves the group terms' slopes that depend on the column in the same way.
  void move_slopes(Scratch& scratch, GroupBlock& groups) const;

 private:
  void derive_again(const TableBlock& table, const Operand& edited, const TableBlock& copy, Scratch& scratch) const;
  TableBlock copy_in(Scratch& scratch, std::size_t rows) const;
  void copy_column(std::size_t c, const TableBlock& table, const TableBlock& copy) const;
  const RowBlock& encode(const TableBlock& copy, Scratch& scratch) const;

  const Encoding& whole_;
  std::span<const Binding> whole_bindings_;
  std::size_t column_;
  std::vector<std::size_t> dependants_;  // the columns of the copy that are derived from the edited one
  std::map<std::size_t, std::vector<CellValue>> values_;  // of their categorical sources, at level + 1
  std::optional<Encoder> encoder_;                        // its first column is the one edited
  std::vector<const Binding*> sources_;                   // of its columns in the table
  std::vector<Binding> bindings_;                         // of its columns in the copy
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
