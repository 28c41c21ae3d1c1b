#pragma once

#include "bayeslogit/design/encoder.hpp"

namespace bayeslogit {

// The terms that hold one column, as a small model of their own that is encoded anew for each value of the column.
// A missing value is taken as the mean that was imputed for it, and its indicator is not among these terms, so it
// stays.
class ColumnEditor {
 public:
  struct Scratch {
    std::vector<double> cells;
    BlockScratch encoded;
  };

  ColumnEditor(const Encoding& encoding, const Layout& layout, std::span<const Binding> bindings, std::size_t column);

  // Where the small model's weights stand in the whole model's.
  const std::vector<std::ptrdiff_t>& weights() const { return weights_; }
  // Whether other columns share a term with it. If none does, setting it gives every row the same features.
  bool has_partners() const { return sources_.size() > 1; }

  // Copies the columns that these terms use, and gives their features as the rows stand.
  const RowBlock& load(const TableBlock& table, Scratch& scratch) const;
  // After load(): the features with the column raised by `step`, or set to a number or to the index of a level.
  const RowBlock& raised(const TableBlock& table, double step, Scratch& scratch) const;
  const RowBlock& set(const TableBlock& table, double value, Scratch& scratch) const;

 private:
  TableBlock copy_in(Scratch& scratch, std::size_t rows) const;
  void copy_column(std::size_t c, const TableBlock& table, const TableBlock& copy) const;
  const RowBlock& encode(const TableBlock& copy, Scratch& scratch) const;

  std::optional<Encoder> encoder_;       // its first column is the one edited
  std::vector<const Binding*> sources_;  // of its columns in the table
  std::vector<Binding> bindings_;        // of its columns in the copy
  BlockLayout cell_layout_;
  std::vector<std::ptrdiff_t> weights_;
};

// Whether a term holds the column's value, and not just the indicator that it is missing.
bool uses_column(const Encoding& encoding, const Term& term, std::size_t column);

}  // namespace bayeslogit
