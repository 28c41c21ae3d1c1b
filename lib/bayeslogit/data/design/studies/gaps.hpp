// The missing cells that multiple imputation fills in.
#pragma once

#include <span>

#include "bayeslogit/data/design/derived.hpp"
#include "bayeslogit/data/design/encoder.hpp"

namespace bayeslogit {

struct Dataset;

struct ColumnGaps {
  std::size_t position = 0;
  std::uint64_t count = 0;
  std::vector<std::vector<std::uint16_t>> rows;  // of each block
};

// A cell as one number: its value, or its code.
inline double cell_of(const TableBlock& block, std::size_t position, bool is_text, std::size_t row) {
  return is_text ? block.codes(position)[row] : block.numbers(position)[row];
}
inline void set_cell(const TableBlock& block, std::size_t position, bool is_text, std::size_t row, double cell) {
  if (is_text) {
    block.codes(position)[row] = static_cast<std::int32_t>(cell);
  } else {
    block.numbers(position)[row] = cell;
  }
}

// Finds the gaps of these columns, of the sources of those that are derived, and of the auxiliary ones. It fills each
// with a value of its own column, so that levels, scales and knots can be taken as for a complete table. Fails if a
// column has no value.
void fill_gaps(Dataset& data, std::span<const std::size_t> positions, DerivedColumns& derived, const Context& context);

// The rows of one block that have gaps, each with the columns that it lacks in ascending order.
using RowGaps = std::map<std::size_t, std::vector<std::size_t>>;
RowGaps gaps_in_block(std::span<const ColumnGaps> gaps, std::span<const Binding> bindings, std::size_t block);

// Runs `work` with the cells missing again.
void with_open_gaps(Table& table, std::span<const ColumnGaps> gaps, const std::function<void()>& work);

}  // namespace bayeslogit
