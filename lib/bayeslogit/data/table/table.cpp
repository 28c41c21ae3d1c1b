#include "bayeslogit/data/table/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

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

TableBlock Table::load(std::size_t block, std::span<const std::size_t> wanted, std::vector<double>& scratch) const {
  const Block& entry = blocks[block];
  const TableBlock view{&layout, BlockStore::prepare(entry.handle, scratch), entry.rows, entry.stride};
  if (entry.handle.memory) return view;
  for (const std::size_t column : wanted) {
    const std::size_t first = layout.offset(column, entry.stride);
    store->read(entry.handle.part(first, layout.offset(column + 1, entry.stride) - first), view.numbers(column));
  }
  return view;
}

std::vector<std::uint64_t> Table::lines_of(const Block& block) const {
  std::array<std::uint32_t, block_rows> offsets;
  if (block.line_offsets.size == 0) {
    std::iota(offsets.begin(), offsets.end(), 0);
  } else {
    std::vector<double> scratch;
    std::memcpy(offsets.data(), store->load(block.line_offsets, scratch), block.rows * sizeof offsets[0]);
  }
  std::vector<std::uint64_t> lines(block.rows);
  for (std::size_t n = 0; n < block.rows; ++n) lines[n] = block.first_line + offsets[n];
  return lines;
}

void Table::set_lines(Block& block, std::span<const std::uint64_t> lines) const {
  std::array<std::uint32_t, block_rows> offsets{};
  for (std::size_t n = 0; n < lines.size(); ++n) offsets[n] = lines[n] - block.first_line;
  if (block.line_offsets.size == 0) block.line_offsets = store->allocate(block.stride / 2);
  std::vector<double> scratch;
  double* data = BlockStore::prepare(block.line_offsets, scratch);
  std::memcpy(data, offsets.data(), block.stride * sizeof offsets[0]);
  store->save(block.line_offsets, data);
}

std::string Table::place_of(std::size_t block, std::size_t row) const {
  return place(origins[blocks[block].file], lines_of(blocks[block])[row]);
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
  std::vector<std::uint64_t> lines = lines_of(entry);
  compact(lines.data(), keep, lines.size());
  loaded.rows = entry.rows = keep.size() - std::ranges::count(keep, 0);
  set_lines(entry, std::span(lines).first(entry.rows));
  store->save(entry.handle, loaded.data);
}

void Table::compact_blocks() {
  std::erase_if(blocks, [](const Block& block) { return block.rows == 0; });
  global_blocks = communicator->position(blocks.size());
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
  std::map<double, std::uint64_t> all;
  for (const auto& of_rank : communicator->gather(std::move(counts))) {
    for (const auto& [value, count] : of_rank) all[value] += count;
  }
  return all;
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
