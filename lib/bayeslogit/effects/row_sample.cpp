#include "bayeslogit/effects/row_sample.hpp"

#include <algorithm>

#include "bayeslogit/math/random.hpp"

namespace bayeslogit {
namespace {

void copy_row(const Table& table, const TableBlock& from, std::size_t row, const TableBlock& to, std::size_t place) {
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    if (table.columns[c].type == ColumnType::number) {
      to.numbers(c)[place] = from.numbers(c)[row];
    } else {
      to.codes(c)[place] = from.codes(c)[row];
    }
  }
}

}  // namespace

RowSample::RowSample(const Dataset& data, std::size_t count, std::uint64_t seed)
    : cells_(data.table.layout.doubles(count)) {
  const Table& table = data.table;
  for (std::size_t first = 0; first < count; first += block_rows) {
    const std::size_t rows = std::min(block_rows, count - first);
    blocks_.push_back({&table.layout, cells_.data() + table.layout.doubles(first), rows, rows});
  }
  Random random({seed});
  const double slice = data.totals.trials / static_cast<double>(count);
  double next = slice * random.uniform();
  double passed = 0;
  std::size_t taken = 0;
  std::vector<double> scratch;
  RowValues events;
  RowValues trials;
  std::uint64_t rows_left = data.totals.rows_used;
  for (std::size_t b = 0; b < table.blocks.size(); ++b) {
    const TableBlock block = table.load(b, scratch);
    data.outcomes.read(block, events.data(), trials.data());
    for (std::size_t n = 0; n < block.rows; ++n) {
      passed += trials[n];
      const bool is_last = --rows_left == 0;  // rounding may leave the sum short of the total
      while (taken < count && (next < passed || is_last)) {
        copy_row(table, block, n, blocks_[taken / block_rows], taken % block_rows);
        next = slice * (static_cast<double>(++taken) + random.uniform());
      }
    }
  }
}

}  // namespace bayeslogit
