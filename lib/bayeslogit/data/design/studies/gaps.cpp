#include "bayeslogit/data/design/studies/gaps.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/hash.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// `next` gives the cell for each gap in turn, from the one that is there.
void rewrite_gaps(Table& table, const ColumnGaps& gaps, const std::function<double(double)>& next) {
  const bool is_text = table.columns[gaps.position].type == ColumnType::text;
  for (BlockScan block(table, {gaps.position}); block.next(); block.save()) {
    for (const std::size_t n : gaps.rows[block.index()])
      set_cell(block, gaps.position, is_text, n, next(cell_of(block, gaps.position, is_text, n)));
  }
}

// Also takes a sample of the column's other cells, by Vitter's reservoir.
ColumnGaps find_gaps(const Table& table, std::size_t position, std::vector<double>& donors) {
  constexpr std::size_t most_donors = 4096;
  ColumnGaps gaps{position, 0, std::vector<std::vector<std::uint16_t>>(table.blocks.size())};
  std::uint64_t seen = 0;
  for (BlockScan block(table, {position}); block.next();) {
    for (std::size_t n = 0; n < block.rows; ++n) {
      if (const double cell = block.value(position, n); std::isnan(cell)) {
        gaps.rows[block.index()].push_back(static_cast<std::uint16_t>(n));
        ++gaps.count;
      } else if (++seen <= most_donors) {
        donors.push_back(cell);
      } else if (const std::uint64_t place = mix(mix(1, seen), 1) % seen; place < most_donors) {
        donors[place] = cell;
      }
    }
  }
  return gaps;
}

}  // namespace

void fill_gaps(Dataset& data, std::span<const std::size_t> positions, DerivedColumns& derived, const Context& context) {
  Table& table = data.table;
  std::set<std::size_t> read(data.auxiliary.begin(), data.auxiliary.end());
  for (const std::size_t position : positions) {
    TableColumn& column = table.columns[position];
    read.insert(column.sources.begin(), column.sources.end());
    if (column.is_computed()) column.profile.missing_counts.clear();
    if (!column.is_computed()) read.insert(position);
  }
  for (const std::size_t position : read) {
    TableColumn& column = table.columns[position];
    if (column.profile.missing() == 0) continue;
    column.profile.missing_counts.clear();
    std::vector<double> donors;
    ColumnGaps gaps = find_gaps(table, position, donors);
    if (gaps.count == 0) continue;
    if (donors.empty())
      fail(Fault::data, "{} is missing in every row used, so it cannot be imputed. Leave it out.", quote(column.name));
    std::uint64_t filled = 0;
    rewrite_gaps(table, gaps, [&](double) { return donors[mix(hash_name(++filled, column.name), 2) % donors.size()]; });
    data.gaps.push_back(std::move(gaps));
  }
  if (!data.gaps.empty()) derived.compute(context);
}

RowGaps gaps_in_block(std::span<const ColumnGaps> gaps, std::span<const Binding> bindings, std::size_t block) {
  RowGaps rows;
  for (std::size_t c = 0; c < bindings.size() && !gaps.empty(); ++c) {
    const auto own = std::ranges::find(gaps, bindings[c].position, &ColumnGaps::position);
    if (own == gaps.end()) continue;
    for (const std::size_t n : own->rows[block]) rows[n].push_back(c);
  }
  return rows;
}

void with_open_gaps(Table& table, std::span<const ColumnGaps> gaps, const std::function<void()>& work) {
  std::vector<double> cells;
  for (const ColumnGaps& column : gaps) {
    const double missing = table.columns[column.position].type == ColumnType::text ? missing_code : NAN;
    rewrite_gaps(table, column, [&](double cell) {
      cells.push_back(cell);
      return missing;
    });
  }
  work();
  auto next = cells.begin();
  for (const ColumnGaps& column : gaps) rewrite_gaps(table, column, [&](double) { return *next++; });
}

}  // namespace bayeslogit
