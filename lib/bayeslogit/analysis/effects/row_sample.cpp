#include "bayeslogit/analysis/effects/row_sample.hpp"

#include <algorithm>

#include "bayeslogit/support/math/random.hpp"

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

RowSample::RowSample(const Dataset& data, const Subgroups& subgroups, std::size_t count, std::uint64_t seed) {
  struct Progress {
    bool is_whole;
    double slice;
    double next;
    std::uint64_t rows_left;
    double passed = 0;
    std::size_t taken = 0;
  };
  Random random({seed});
  std::vector<Progress> progress;
  std::size_t total = 0;
  for (const Subgroups::Subgroup& subgroup : subgroups.all()) {
    const double slice = subgroup.trials / static_cast<double>(count);
    progress.push_back({subgroup.rows <= count, slice, slice * random.uniform(), subgroup.rows});
    total += std::min<std::uint64_t>(subgroup.rows, count);
  }
  const Table& table = data.table;
  cells_.resize(table.layout.doubles(padded(total)));
  for (std::size_t first = 0; first < total; first += block_rows) {
    const std::size_t rows = std::min(block_rows, total - first);
    blocks_.push_back({&table.layout, cells_.data() + table.layout.doubles(first), rows, padded(rows)});
  }
  weights_.resize(blocks_.size());

  std::size_t filled = 0;
  std::vector<double> scratch;
  RowValues events;
  RowValues trials;
  Subgroups::Indices subgroup;
  for (std::size_t b = 0; b < table.blocks.size(); ++b) {
    const TableBlock block = table.load(b, scratch);
    data.outcomes.read(block, events.data(), trials.data());
    subgroups.assign(block, subgroup);
    const auto take = [&](std::size_t n, double weight) {
      copy_row(table, block, n, blocks_[filled / block_rows], filled % block_rows);
      weights_[filled / block_rows][filled % block_rows] = weight;
      ++filled;
    };
    for (std::size_t n = 0; n < block.rows; ++n) {
      Progress& own = progress[subgroup[n]];
      if (own.is_whole) {
        take(n, trials[n]);
        continue;
      }
      own.passed += trials[n];
      const bool is_last = --own.rows_left == 0;  // rounding may leave the sum short of the total
      while (own.taken < count && (own.next < own.passed || is_last)) {
        take(n, 1);
        own.next = own.slice * (static_cast<double>(++own.taken) + random.uniform());
      }
    }
  }
}

}  // namespace bayeslogit
