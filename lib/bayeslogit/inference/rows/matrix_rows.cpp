#include "bayeslogit/inference/rows/matrix_rows.hpp"

#include <algorithm>

namespace bayeslogit {

const RowBlock& MatrixRows::block(std::size_t index, BlockScratch& scratch) const {
  const std::size_t first = index * block_rows;
  RowBlock& block = scratch.block;
  block.rows = std::min(block_rows, features_.rows - first);
  const std::size_t stride = padded(block.rows);
  scratch.values.resize((features_.columns + 4) * stride);
  double* next = scratch.values.data();
  const auto column = [&](const auto& value_of_row) {
    for (std::size_t n = 0; n < block.rows; ++n) next[n] = value_of_row(first + n);
    std::fill(next + block.rows, next + stride, 0.0);
    next += stride;
    return next - stride;
  };
  block.coded.clear();
  block.first_dense = 0;
  block.dense.resize(features_.columns);
  for (std::size_t j = 0; j < features_.columns; ++j) {
    const double* values = features_.data + j * features_.column_step;
    block.dense[j] = {column([&](std::size_t n) { return values[n * features_.row_step]; }), 0};
  }
  block.events = column([&](std::size_t n) { return events_.empty() ? 0 : events_[n]; });
  block.trials = column([&](std::size_t n) { return trials_.empty() ? 1 : trials_[n]; });
  block.offset = offset_.empty() ? nullptr : column([&](std::size_t n) { return offset_[n]; });
  block.classes = classes_.empty() ? nullptr : column([&](std::size_t n) { return classes_[n]; });
  return block;
}

}  // namespace bayeslogit
