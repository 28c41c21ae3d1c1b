#include "bayeslogit/inference/multilevel/grouped_rows.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace bayeslogit {

bool is_nested(const GroupColumn& inner, const GroupColumn& outer) {
  std::vector<std::int32_t> parent(inner.levels, -1);
  for (std::size_t n = 0; n < inner.level.size(); ++n) {
    const std::int32_t before = std::exchange(parent[inner.level[n]], outer.level[n]);
    if (before >= 0 && before != outer.level[n]) return false;
  }
  return true;
}

std::vector<std::size_t> order_for_elimination(std::span<const GroupColumn> columns) {
  std::vector<std::size_t> order(columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t t) { return columns[t].levels; });
  for (auto next = order.begin() + 1; next != order.end(); ++next) {
    const GroupColumn& inner = columns[*(next - 1)];
    const auto outer = std::find_if(next, order.end(), [&](std::size_t t) { return is_nested(inner, columns[t]); });
    if (outer == order.end()) break;
    std::rotate(next, outer, outer + 1);
  }
  return order;
}

std::vector<LevelRange> lay_out_levels(std::span<const GroupColumn> columns, std::span<const std::size_t> order) {
  std::vector<LevelRange> ranges(columns.size());
  Index start = 0;
  for (const std::size_t t : order) {
    ranges[t] = {start, columns[t].levels, columns[t].effects()};
    start = ranges[t].end();
  }
  return ranges;
}

GroupedRows::GroupedRows(const RowSource& fixed, std::span<const GroupColumn> columns, std::vector<LevelRange> ranges)
    : ranges_(std::move(ranges)), order_(elimination_order(ranges_)), first_features_(ranges_.size()) {
  const GroupColumn& largest = columns[order_.front()];
  all_.rows = largest.level.size();
  ones_.assign(all_.rows, 1);
  ones_.resize(padded(all_.rows));
  destinations_.resize(all_.rows);
  level_starts_.resize(largest.levels + 1);
  for (const std::int32_t level : largest.level) ++level_starts_[level + 1];
  std::partial_sum(level_starts_.begin(), level_starts_.end(), level_starts_.begin());
  std::vector<std::int32_t> next = level_starts_;
  for (std::size_t n = 0; n < all_.rows; ++n) destinations_[n] = next[largest.level[n]]++;
  copy_groups(columns);
  copy_fixed(fixed);
  shape_ = all_.shape();
  shape_.thresholds = fixed.shape().thresholds;
  shape_.outcome_cycles = fixed.shape().outcome_cycles;
  cut_into_blocks();
}

GroupedRows::GroupedRows(const GroupedRows& like, const RowSummary& summary)
    : ranges_(like.ranges_), order_(like.order_), level_starts_(summary.level_starts), shape_(like.shape_) {
  all_.rows = summary.rows.rows();
  level_starts_.resize(finest().levels + 1, static_cast<std::int32_t>(all_.rows));
  if (all_.rows == 0) return;
  const auto column = [&](Index c) {
    std::vector<double> values(padded(all_.rows));
    std::copy_n(summary.rows.col(c).data(), all_.rows, values.begin());
    return keep(std::move(values));
  };
  for (Index e = 0; e < finest().effects; ++e) {
    std::vector<std::int32_t>& index = indices_.emplace_back(padded(all_.rows));
    for (Index level = 0; level < finest().levels; ++level)
      std::fill(index.begin() + level_starts_[level], index.begin() + level_starts_[level + 1],
                static_cast<std::int32_t>(finest().first_of(level) + e));
    all_.coded.push_back({index.data(), column(RowSummary::features + e)});
  }
  all_.dense.assign(shape_.dense_size, {keep(std::vector<double>(padded(all_.rows)))});
  all_.dense.front() = {column(RowSummary::contrast)};
  all_.first_dense = shape_.coded_size;
  all_.offset = column(RowSummary::offset);
  all_.events = column(RowSummary::outcome);
  all_.trials = column(RowSummary::trials);
  if (like.all_.classes) all_.classes = all_.events;
  cut_into_blocks();
}

std::unique_ptr<const GroupedRows> GroupedRows::merged() const {
  std::vector<const double*> columns{all_.classes, all_.offset};
  for (const kernels::Column& column : all_.dense) columns.push_back(column.values);
  for (const CodedFeature& feature : all_.coded) columns.push_back(feature.value);
  std::erase_if(columns, [&](const double* column) { return !column || column == ones_.data(); });
  const auto precedes = [&](std::int32_t a, std::int32_t b) {
    for (const double* column : columns) {
      if (column[a] != column[b]) return column[a] < column[b];
    }
    for (const CodedFeature& feature : all_.coded) {
      if (feature.index[a] != feature.index[b]) return feature.index[a] < feature.index[b];
    }
    return false;
  };

  auto out = std::make_unique<GroupedRows>(*this, RowSummary());
  std::vector<std::int32_t> kept;
  std::vector<std::int32_t> homes(all_.rows);
  std::map<std::int32_t, std::int32_t, decltype(precedes)> seen(precedes);
  for (Index level = 0; level < finest().levels; ++level, seen.clear()) {
    for (std::int32_t n = level_starts_[level]; n < level_starts_[level + 1]; ++n) {
      const auto [entry, is_new] = seen.try_emplace(n, static_cast<std::int32_t>(kept.size()));
      if (is_new) kept.push_back(n);
      homes[n] = entry->second;
    }
    if (3 * kept.size() > 2 * all_.rows) return nullptr;
    out->level_starts_[level + 1] = static_cast<std::int32_t>(kept.size());
  }

  const auto gather = [&](auto*& column, auto& store) {
    if (!column) return;
    auto& values = store.emplace_back(padded(kept.size()));
    std::ranges::transform(kept, values.begin(), [&](std::int32_t n) { return column[n]; });
    column = values.data();
  };
  RowBlock& all = out->all_ = all_;
  all.rows = kept.size();
  for (CodedFeature& feature : all.coded) {
    gather(feature.index, out->indices_);
    gather(feature.value, out->values_);
  }
  for (kernels::Column& column : all.dense) gather(column.values, out->values_);
  for (const double** column : {&all.classes, &all.offset}) gather(*column, out->values_);
  for (const double** counts : {&all.events, &all.trials}) {
    std::vector<double>& sums = out->values_.emplace_back(padded(kept.size()));
    for (std::size_t n = 0; n < all_.rows; ++n) sums[homes[n]] += (*counts)[n];
    *counts = sums.data();
  }
  out->first_features_ = first_features_;
  out->cut_into_blocks();
  return out;
}

void GroupedRows::cut_into_blocks() {
  for (std::size_t first = 0; first < all_.rows; first += block_rows) {
    RowBlock& block = blocks_.emplace_back(all_);
    block.rows = std::min(block_rows, all_.rows - first);
    for (CodedFeature& feature : block.coded) feature = {feature.index + first, feature.value + first};
    for (kernels::Column& column : block.dense) column.values += first;
    for (const double** column : {&block.events, &block.trials, &block.classes, &block.offset})
      *column = *column ? *column + first : nullptr;
  }
}

const double* GroupedRows::keep(std::vector<double> values) {
  return values == ones_ ? ones_.data() : values_.emplace_back(std::move(values)).data();
}

void GroupedRows::copy_groups(std::span<const GroupColumn> columns) {
  for (const std::size_t t : order_) {
    const GroupColumn& column = columns[t];
    first_features_[t] = all_.coded.size();
    for (Index e = 0; e < column.effects(); ++e) {
      std::vector<std::int32_t>& index = indices_.emplace_back(ones_.size());
      std::vector<double> values = ones_;
      const Index slope = e - (column.has_intercept ? 1 : 0);
      for (std::size_t n = 0; n < all_.rows; ++n) {
        index[destinations_[n]] = static_cast<std::int32_t>(ranges_[t].first_of(column.level[n]) + e);
        if (slope >= 0) values[destinations_[n]] = column.slopes[slope][n];
      }
      all_.coded.push_back({index.data(), keep(std::move(values))});
    }
  }
}

void GroupedRows::copy_fixed(const RowSource& fixed) {
  const Shape shape = fixed.shape();
  const auto shift = static_cast<std::int32_t>(ranges_[order_.back()].end());
  // The coded features' values, the dense features, the events, the trials, and perhaps classes and an offset.
  std::vector<std::vector<double>> values;
  std::vector<std::vector<std::int32_t>> indices(shape.coded_features, std::vector<std::int32_t>(ones_.size()));
  bool has_classes = false;
  BlockScratch scratch;
  for (std::size_t b = 0; b < fixed.block_count(); ++b) {
    const RowBlock& block = fixed.block(b, scratch);
    const std::int32_t* const destinations = this->destinations(b);
    std::vector<kernels::Column> sources;
    for (const CodedFeature& feature : block.coded) sources.push_back({feature.value});
    sources.insert(sources.end(), block.dense.begin(), block.dense.end());
    sources.insert(sources.end(), {{block.events}, {block.trials}});
    has_classes = block.classes != nullptr;
    if (has_classes) sources.push_back({block.classes});
    if (block.offset) sources.push_back({block.offset});
    while (values.size() < sources.size()) values.emplace_back(ones_.size());
    for (std::size_t c = 0; c < sources.size(); ++c) {
      for (std::size_t n = 0; n < block.rows; ++n)
        values[c][destinations[n]] = sources[c].values[n] - sources[c].centre;
    }
    for (std::size_t f = 0; f < indices.size(); ++f) {
      for (std::size_t n = 0; n < block.rows; ++n) indices[f][destinations[n]] = block.coded[f].index[n] + shift;
    }
    source_starts_.push_back(source_starts_.back() + block.rows);
  }

  auto next = values.begin();
  for (std::vector<std::int32_t>& index : indices)
    all_.coded.push_back({indices_.emplace_back(std::move(index)).data(), keep(std::move(*next++))});
  for (Index j = 0; j < shape.dense_size; ++j) all_.dense.push_back({keep(std::move(*next++))});
  all_.first_dense = shift + shape.coded_size;
  all_.events = keep(std::move(*next++));
  all_.trials = keep(std::move(*next++));
  if (has_classes) all_.classes = keep(std::move(*next++));
  if (next != values.end()) all_.offset = keep(std::move(*next));
}

std::vector<MatrixPlace> GroupedRows::places() const {
  std::vector<MatrixPlace> places;
  std::vector<std::int32_t> seen_in(shape_.size(), -1);
  for (std::size_t n = 0; n < all_.rows; ++n) {
    const std::int32_t column = all_.coded.front().index[n];
    for (const CodedFeature& feature : std::span(all_.coded).subspan(1)) {
      if (std::exchange(seen_in[feature.index[n]], column) != column) places.push_back({column, feature.index[n]});
    }
  }
  return places;
}

}  // namespace bayeslogit
