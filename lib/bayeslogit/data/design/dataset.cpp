#include "bayeslogit/data/design/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "bayeslogit/inference/likelihood/likelihood.hpp"
#include "bayeslogit/inference/rows/one_hot_rows.hpp"
#include "bayeslogit/inference/rows/stratified_rows.hpp"

namespace bayeslogit {

std::optional<std::string> Dataset::repeated_file() const {
  std::set<std::uint64_t> seen;
  for (std::size_t i = 0; i < file_fingerprints.size(); ++i) {
    if (file_fingerprints[i] != 0 && !seen.insert(file_fingerprints[i]).second) return table.files[i];
  }
  return std::nullopt;
}

EncodedRows::EncodedRows(const Dataset& data, Encoding encoding) : data_(data), encoder_(std::move(encoding)) {
  if (data.response.strata)
    matched_ = std::make_shared<StratifiedRows>(*this, data.strata, data.response.weights_count_sets);
}

double EncodedRows::largest_product(const double* x) const {
  if (matched_) return RowSource::largest_product(x);
  const Shape& shape = layout().shape;
  double bound = 0;
  for (std::ptrdiff_t k = 0; k < shape.thresholds; ++k) bound += std::abs(x[shape.features() + k]);
  for (const Layout::Slot& slot : layout().slots) {
    if (slot.size == 0) continue;
    double reach = 1;
    for (const Layout::Axis& axis : std::span(slot.axes).subspan(slot.categoricals)) {
      if (encoding().is_spline(axis.variable)) return RowSource::largest_product(x);  // a spline's range is not kept
      const ColumnStats& spread = encoding().variables[axis.variable].spread;
      reach *= std::max(spread.greatest - spread.origin, spread.origin - spread.least);
    }
    bound +=
        reach * std::abs(std::ranges::max(std::span(x + slot.start * shape.predictors, slot.size * shape.predictors),
                                          {}, [](double v) { return std::abs(v); }));
  }
  return bound;
}

std::shared_ptr<const OneHotRows> EncodedRows::one_hot() const {
  if (!data_.response.likelihood().tilting() || shape().coded_size == 0) return nullptr;
  auto copy = std::make_unique<EncodedRows>(*this);
  const std::vector<std::ptrdiff_t> sources = copy->encoder_.make_one_hot(data_.bindings);
  std::vector<Eigen::Triplet<double, Index>> ones;
  for (Index i = 0; i < std::ssize(sources); ++i) {
    if (sources[i] >= 0) ones.emplace_back(i, sources[i], 1);
  }
  auto result = std::make_shared<OneHotRows>(OneHotRows{std::move(copy), {std::ssize(sources), shape().size()}});
  result->from_weights.setFromTriplets(ones.begin(), ones.end());
  return result;
}

const RowBlock& EncodedRows::block(std::size_t index, BlockScratch& scratch) const {
  if (matched_) return matched_->block(index, scratch);
  encode(data_.table.load(index, scratch.stored), scratch);
  const BlockStore::Handle& next = data_.table.blocks[(index + scratch.step) % block_count()].handle;
  scratch.block.upcoming = std::as_bytes(std::span(next.memory, next.memory ? next.size : 0));
  return scratch.block;
}

const RowBlock& EncodedRows::encode(const TableBlock& table, BlockScratch& scratch) const {
  double* events = encoder_.encode(table, data_.bindings, scratch);
  double* trials = events + padded(table.rows);
  data_.outcomes.read(table, events, trials);
  RowBlock& block = scratch.block;
  block.events = events;
  block.trials = trials;
  block.classes = data_.response.has_classes() ? trials + padded(table.rows) : nullptr;
  if (block.classes) data_.outcomes.read_classes(table, trials + padded(table.rows));
  block.offset = data_.outcomes.offset() ? table.numbers(*data_.outcomes.offset()) : nullptr;
  return block;
}

}  // namespace bayeslogit
