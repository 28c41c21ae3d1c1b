// The rows of a multilevel model, held in memory and sorted by the levels of the largest term. Each group effect is a
// coded feature, in front of the fixed effects' own.
#pragma once

#include <deque>

#include <utility>
#include "bayeslogit/linalg/blocked/pattern.hpp"
#include "bayeslogit/multilevel/level_range.hpp"
#include "bayeslogit/rows/row_block.hpp"

namespace bayeslogit {

// One group term, for each row of a source in turn.
struct GroupColumn {
  Index levels = 0;
  std::vector<std::int32_t> level;
  bool has_intercept = true;
  std::vector<std::vector<double>> slopes;

  Index effects() const { return (has_intercept ? 1 : 0) + std::ssize(slopes); }
};

// The term with the most levels first, then those in which it is nested, then the rest by their size.
std::vector<std::size_t> order_for_elimination(std::span<const GroupColumn> columns);
std::vector<LevelRange> lay_out_levels(std::span<const GroupColumn> columns, std::span<const std::size_t> order);

class GroupedRows : public RowSource {
 public:
  GroupedRows(const RowSource& fixed, std::span<const GroupColumn> columns, std::vector<LevelRange> ranges);

  Shape shape() const override { return shape_; }
  std::size_t row_count() const override { return all_.rows; }
  std::size_t block_count() const override { return blocks_.size(); }
  const RowBlock& block(std::size_t index, BlockScratch& /*scratch*/) const override { return blocks_[index]; }

  // Block i starts at row i·block_rows.
  const std::vector<RowBlock>& blocks() const { return blocks_; }
  // All rows as one long block, for reading single rows.
  const RowBlock& all() const { return all_; }
  // Where the rows of one of the source's blocks have gone.
  const std::int32_t* destinations(std::size_t source_block) const {
    return &destinations_[source_starts_[source_block]];
  }

  const std::vector<LevelRange>& ranges() const { return ranges_; }
  const std::vector<std::size_t>& order() const { return order_; }
  Index fixed_size() const { return shape_.size() - ranges_[order_.back()].end(); }
  bool has_intercept(std::size_t term) const { return has_intercept_[term]; }
  std::size_t first_feature(std::size_t term) const { return first_features_[term]; }
  Index level(std::size_t term, std::size_t row) const {
    return (all_.coded[first_features_[term]].index[row] - ranges_[term].start) / ranges_[term].effects;
  }
  // Whether all rows of a level of `inner` have the same level of `outer`.
  bool is_nested(std::size_t inner, std::size_t outer) const;

  // Where the rows put entries in A, apart from those that follow by fill.
  std::vector<MatrixPlace> places() const;

 private:
  const double* keep(std::vector<double> values);
  void copy_groups(std::span<const GroupColumn> columns);
  void copy_fixed(const RowSource& fixed);

  std::vector<LevelRange> ranges_;
  std::vector<std::size_t> order_;
  std::vector<std::size_t> first_features_;
  std::vector<bool> has_intercept_;
  Shape shape_;
  std::vector<std::int32_t> destinations_;
  std::vector<std::size_t> source_starts_{0};
  std::vector<double> ones_;
  std::deque<std::vector<double>> values_;
  std::deque<std::vector<std::int32_t>> indices_;
  RowBlock all_;
  std::vector<RowBlock> blocks_;
};

// A stable counting sort of `rows` by key(row), which lies below `keys`.
template <class Key>
std::vector<std::int32_t> sorted_by(const std::vector<std::int32_t>& rows, Index keys, const Key& key) {
  std::vector<std::int32_t> next(keys + 1);
  for (const std::int32_t row : rows) ++next[key(row) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<std::int32_t> sorted(rows.size());
  for (const std::int32_t row : rows) sorted[next[key(row)]++] = row;
  return sorted;
}

inline std::vector<std::int32_t> row_numbers(std::size_t count) {
  std::vector<std::int32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

// Whether all rows that share an inner level share their outer level too.
template <class Inner, class Outer>
bool determines(std::size_t rows, Index inner_levels, const Inner& inner, const Outer& outer) {
  std::vector<Index> parent(inner_levels, -1);
  for (std::size_t n = 0; n < rows; ++n) {
    const Index before = std::exchange(parent[inner(n)], outer(n));
    if (before >= 0 && before != outer(n)) return false;
  }
  return true;
}

}  // namespace bayeslogit
