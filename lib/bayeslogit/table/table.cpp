#include "bayeslogit/table/table.hpp"

#include <algorithm>
#include <cmath>

namespace bayeslogit {
namespace {

template <class Value>
void compact(Value* values, std::span<const char> keep, std::size_t length) {
  std::size_t kept = 0;
  for (std::size_t n = 0; n < keep.size(); ++n) {
    values[kept] = values[n];
    kept += keep[n] != 0 ? 1 : 0;
  }
  std::fill(values + kept, values + length, Value{});
}

}  // namespace

TableBlock Table::load(std::size_t block, std::vector<double>& scratch) const {
  const Block& entry = blocks[block];
  return {&layout, store->load(entry.handle, scratch), entry.rows, entry.stride};
}

std::string Table::place_of(std::size_t block, std::size_t row) const {
  return place(files[blocks[block].file], blocks[block].line(row));
}

void Table::keep_rows(std::size_t block, TableBlock& loaded, std::span<const char> keep) {
  Block& entry = blocks[block];
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (columns[column].type == ColumnType::number) {
      compact(loaded.numbers(column), keep, entry.stride);
    } else {
      compact(loaded.codes(column), keep, entry.stride);
    }
  }
  std::vector<std::uint32_t> offsets;
  for (std::size_t n = 0; n < keep.size(); ++n) {
    if (keep[n] != 0) offsets.push_back(entry.line(n) - entry.first_line);
  }
  entry.line_offsets = std::move(offsets);
  loaded.rows = entry.rows = entry.line_offsets.size();
  store->save(entry.handle, loaded.data);
}

std::map<double, std::uint64_t> Table::count_numbers(std::size_t column, std::size_t enough) const {
  std::map<double, std::uint64_t> counts;
  std::vector<double> scratch;
  for (auto block = blocks.begin(); block != blocks.end() && counts.size() <= enough; ++block) {
    const std::span values(store->load(block->handle.part(layout.offset(column, block->stride), block->rows), scratch),
                           block->rows);
    // An outcome is mostly 0 or 1, and counting those needs no look-up that would hang on each value.
    const auto zeros = std::ranges::count(values, 0.0);
    const auto ones = std::ranges::count(values, 1.0);
    if (zeros > 0) counts[0] += zeros;
    if (ones > 0) counts[1] += ones;
    if (zeros + ones == std::ssize(values)) continue;
    for (const double value : values) {
      if (value != 0 && value != 1 && !std::isnan(value)) ++counts[value];
    }
  }
  return counts;
}

void Table::scan_numbers(std::size_t column, const std::function<bool(double)>& visit) const {
  std::vector<double> scratch;
  for (const Block& block : blocks) {
    const double* values = store->load(block.handle.part(layout.offset(column, block.stride), block.rows), scratch);
    for (std::size_t n = 0; n < block.rows; ++n) {
      if (!std::isnan(values[n]) && !visit(values[n])) return;
    }
  }
}

}  // namespace bayeslogit
