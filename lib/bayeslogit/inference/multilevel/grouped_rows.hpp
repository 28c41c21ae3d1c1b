// The rows of a multilevel model, held in memory and sorted by the levels of the largest term. Each group effect is a
// coded feature, in front of the fixed effects' own.
#pragma once

#include <deque>
#include <memory>

#include <utility>
#include "bayeslogit/inference/multilevel/level_range.hpp"
#include "bayeslogit/inference/multilevel/levels/row_summary.hpp"
#include "bayeslogit/inference/rows/row_block.hpp"
#include "bayeslogit/support/linalg/blocked/pattern.hpp"

namespace bayeslogit {

// One group term, for each row of a source in turn.
struct GroupColumn {
  Index levels = 0;
  std::vector<std::int32_t> level;
  bool has_intercept = true;
  std::vector<std::vector<double>> slopes;

  Index effects() const { return (has_intercept ? 1 : 0) + std::ssize(slopes); }
};

// Whether all rows that share a level of `inner` share their level of `outer` too.
bool is_nested(const GroupColumn& inner, const GroupColumn& outer);

// The term with the most levels first, then those in which it is nested, then the rest by their size.
std::vector<std::size_t> order_for_elimination(std::span<const GroupColumn> columns);
std::vector<LevelRange> lay_out_levels(std::span<const GroupColumn> columns, std::span<const std::size_t> order);

class GroupedRows : public RowSource {
 public:
  GroupedRows(const RowSource& fixed, std::span<const GroupColumn> columns, std::vector<LevelRange> ranges);
  // A summary's rows, over the same weights. They have the finest term's features, and c as their first dense one. An
  // empty summary gives no rows.
  GroupedRows(const GroupedRows& like, const RowSummary& summary);

  // The same likelihood, with one row for all that differ only in their counts. Null if that would spare few.
  std::unique_ptr<const GroupedRows> merged() const;

  Shape shape() const override { return shape_; }
  std::size_t row_count() const override { return all_.rows; }
  std::size_t block_count() const override { return blocks_.size(); }
  const RowBlock& block(std::size_t index, BlockScratch& /*scratch*/) const override { return blocks_[index]; }

  // Block i starts at row i·block_rows.
  const std::vector<RowBlock>& blocks() const { return blocks_; }
  // All rows as one long block, for reading single rows.
  const RowBlock& all() const { return all_; }
  // Calls visit(weight, value).
  template <class Visit>
  void for_each_feature(std::size_t row, const Visit& visit) const {
    for (const auto& [index, value] : all_.coded) visit(Index{index[row]}, value[row]);
    for (Index j = 0; j < std::ssize(all_.dense); ++j) visit(all_.first_dense + j, all_.dense[j].values[row]);
  }
  // Where the rows of one of the source's blocks have gone.
  const std::int32_t* destinations(std::size_t source_block) const {
    return &destinations_[source_starts_[source_block]];
  }

  const std::vector<LevelRange>& ranges() const { return ranges_; }
  const std::vector<std::size_t>& order() const { return order_; }
  // The term with the most levels. Its effects are the first weights, and the first coded features.
  const LevelRange& finest() const { return ranges_[order_.front()]; }
  // The first row of each of its levels, and then the end.
  std::span<const std::int32_t> level_starts() const { return level_starts_; }
  Index fixed_size() const { return shape_.size() - ranges_[order_.back()].end(); }
  Index level(std::size_t term, std::size_t row) const {
    return (all_.coded[first_features_[term]].index[row] - ranges_[term].start) / ranges_[term].effects;
  }

  // Where the rows put entries in A, apart from those that follow by fill.
  std::vector<MatrixPlace> places() const;

 private:
  const double* keep(std::vector<double> values);
  void copy_groups(std::span<const GroupColumn> columns);
  void copy_fixed(const RowSource& fixed);
  void cut_into_blocks();

  std::vector<LevelRange> ranges_;
  std::vector<std::size_t> order_;
  std::vector<std::size_t> first_features_;
  std::vector<std::int32_t> level_starts_;
  Shape shape_;
  std::vector<std::int32_t> destinations_;
  std::vector<std::size_t> source_starts_{0};
  std::vector<double> ones_;
  std::deque<std::vector<double>> values_;
  std::deque<std::vector<std::int32_t>> indices_;
  RowBlock all_;
  std::vector<RowBlock> blocks_;
};

}  // namespace bayeslogit
