#include "bayeslogit/data/design/studies/gaps.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "bayeslogit/data/design/screening.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/hash.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// `next` gives the cell for each gap in turn, from the one that is there.
void rewrite_gaps(Table& table, const ColumnGaps& gaps, const std::function<double(double)>& next) {
  const bool is_text = table.columns[gaps.position].type == ColumnType::text;
  std::vector<double> scratch;
  for (std::size_t b = 0; b < table.blocks.size(); ++b) {
    if (gaps.rows[b].empty()) continue;
    const TableBlock block = table.load(b, scratch);
    for (const std::size_t n : gaps.rows[b])
      set_cell(block, gaps.position, is_text, n, next(cell_of(block, gaps.position, is_text, n)));
    table.store->save(table.blocks[b].handle, block.data);
  }
}

// Also takes a sample of the column's other cells, by Vitter's reservoir.
ColumnGaps find_gaps(const Table& table, std::size_t position, std::vector<double>& donors) {
  constexpr std::size_t most_donors = 4096;
  const bool is_text = table.columns[position].type == ColumnType::text;
  ColumnGaps gaps{position, 0, std::vector<std::vector<std::uint16_t>>(table.blocks.size())};
  std::uint64_t seen = 0;
  std::vector<double> scratch;
  for (std::size_t b = 0; b < table.blocks.size(); ++b) {
    const TableBlock block = table.load(b, {&position, 1}, scratch);
    for (std::size_t n = 0; n < block.rows; ++n) {
      if (is_missing_at(table, block, position, n)) {
        gaps.rows[b].push_back(static_cast<std::uint16_t>(n));
      } else if (++seen <= most_donors) {
        donors.push_back(cell_of(block, position, is_text, n));
      } else if (const std::uint64_t place = mix(mix(1, seen), 1) % seen; place < most_donors) {
        donors[place] = cell_of(block, position, is_text, n);
      }
    }
    gaps.count += gaps.rows[b].size();
  }
  return gaps;
}

}  // namespace

std::vector<ColumnGaps> fill_gaps(Table& table, std::vector<std::size_t> positions,
                                  std::span<const std::size_t> auxiliary, DerivedColumns& derived,
                                  const Context& context) {
  positions.insert(positions.end(), auxiliary.begin(), auxiliary.end());
  std::set<std::size_t> read;
  for (const std::size_t position : positions) {
    TableColumn& column = table.columns[position];
    read.insert(column.sources.begin(), column.sources.end());
    if (column.is_computed()) column.profile.missing_counts.clear();
    if (!column.is_computed()) read.insert(position);
  }
  std::vector<ColumnGaps> all;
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
    all.push_back(std::move(gaps));
  }
  if (!all.empty()) derived.compute(context);
  return all;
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
