#include "bayeslogit/inference/rows/stratified_rows.hpp"

#include <algorithm>
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {

StratifiedRows::StratifiedRows(const RowSource& source, std::span<const std::int32_t> strata, bool weights_count_strata)
    : shape_{0, source.shape().features(), 0} {
  struct Place {
    Index rows = 0;
    double events = 0;
    Strata* part = nullptr;
    Index next = 0;
  };
  std::vector<Place> places;
  std::vector<std::ptrdiff_t> first_places(strata.empty() ? 0 : *std::ranges::max_element(strata) + 1, -1);
  BlockScratch scratch;
  // Calls visit(its place, whether it is an event) for each copy of a block's row n, which is `row` among all.
  const auto for_each_copy = [&](const RowBlock& block, std::size_t n, std::size_t row, const auto& visit) {
    const auto copies = static_cast<std::ptrdiff_t>(block.trials[n]);
    std::ptrdiff_t& first = first_places[strata[row]];
    if (first < 0) {
      first = std::ssize(places);
      places.resize(first + (weights_count_strata ? copies : 1));
    }
    for (std::ptrdiff_t copy = 0; copy < copies; ++copy)
      visit(places[first + (weights_count_strata ? copy : 0)], static_cast<double>(copy) < block.events[n]);
  };
  for (std::size_t b = 0, row = 0; b < source.block_count(); ++b) {
    const RowBlock& block = source.block(b, scratch);
    for (std::size_t n = 0; n < block.rows; ++n, ++row) {
      for_each_copy(block, n, row, [](Place& place, bool is_event) {
        ++place.rows;
        place.events += is_event ? 1 : 0;
      });
    }
  }

  double states = 0;  // of the recursion
  for (Place& place : places) {
    if (parts_.empty() || parts_.back().starts.back() + place.rows > static_cast<Index>(block_rows))
      parts_.emplace_back();
    place.part = &parts_.back();
    place.next = place.part->starts.back();
    place.part->starts.push_back(place.next + place.rows);
    row_count_ += place.rows;
    states += place.events * (static_cast<double>(place.rows) - place.events);
  }
  shape_.outcome_cycles = 100 + 30 * states / static_cast<double>(row_count_);
  for (Strata& part : parts_) {
    const auto length = static_cast<Index>(padded(part.starts.back()));
    part.features.setZero(length, shape_.size());
    for (Vector* column : {&part.events, &part.trials, &part.offset}) column->setZero(length);
  }

  for (std::size_t b = 0, row = 0; b < source.block_count(); ++b) {
    const RowBlock& block = source.block(b, scratch);
    const Matrix features = design_matrix(block);
    for (Index n = 0; n < features.rows(); ++n, ++row) {
      for_each_copy(block, n, row, [&](Place& place, bool is_event) {
        place.part->features.row(place.next) = features.row(n);
        place.part->events[place.next] = is_event ? 1 : 0;
        place.part->trials[place.next] = 1;
        place.part->offset[place.next++] = block.offset ? block.offset[n] : 0;
      });
    }
  }
  for (Strata& part : parts_) add_blocks(part);
}

void StratifiedRows::add_blocks(Strata& strata) {
  for (std::size_t s = 0; s < strata.count(); ++s) {
    auto own = strata.features.middleRows(strata.starts[s], strata.size(s));
    own.rowwise() -= own.row(0).eval();
  }
  const auto rows = static_cast<std::size_t>(strata.starts.back());
  for (std::size_t first = 0; first < rows; first += block_rows) {
    RowBlock& block = blocks_.emplace_back();
    block.rows = std::min(block_rows, rows - first);
    for (Index j = 0; j < shape_.size(); ++j) block.dense.push_back({strata.features.col(j).data() + first});
    block.events = strata.events.data() + first;
    block.trials = strata.trials.data() + first;
    block.offset = strata.offset.data() + first;
    block.strata = first == 0 ? &strata : nullptr;
  }
}

}  // namespace bayeslogit
