// Turns blocks of typed columns into blocks of features, each time that they are visited.
// Plain numeric columns are passed on where they lie.
#pragma once

#include <span>

#include "bayeslogit/data/design/encoding.hpp"
#include "bayeslogit/data/table/table.hpp"

namespace bayeslogit {

// Where a table holds one of the encoding's columns.
struct Binding {
  std::size_t position = 0;
  bool has_missing = false;
  std::vector<std::int32_t> level_of_code;  // at code + 1, so that a missing cell's level comes first

  std::int32_t level(std::int32_t code) const { return level_of_code[code + 1]; }
};

// A numeric variable at one value of its column; a spline has several parts. A missing value counts as the mean.
double variable_value(const Encoding& encoding, const Variable& variable, double x, int part = 0);

// The same for a block, in `room` unless the column serves as it is.
const double* variable_values(const Encoding& encoding, const Variable& variable, const Binding& binding,
                              const TableBlock& block, int part, double* room);

class Encoder {
 public:
  explicit Encoder(Encoding encoding);

  const Encoding& encoding() const { return encoding_; }
  const Layout& layout() const { return layout_; }

  // Sets the features of scratch.block. Returns room for three more padded columns, for its outcomes.
  double* encode(const TableBlock& table, std::span<const Binding> bindings, BlockScratch& scratch) const;

  // From now on it writes categorical main effects as OneHotFeatures, whose weights go between the coded ones and the
  // dense. Returns the former place of each weight, or −1 for a reference level.
  std::vector<std::ptrdiff_t> make_one_hot(std::span<const Binding> bindings);

 private:
  class Builder;

  Encoding encoding_;
  Layout layout_;
  std::vector<std::size_t> used_variables_;
  bool is_one_hot_ = false;
};

}  // namespace bayeslogit
