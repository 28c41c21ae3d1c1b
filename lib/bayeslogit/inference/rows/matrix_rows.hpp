#pragma once

#include <span>

#include "bayeslogit/inference/rows/row_block.hpp"

namespace bayeslogit {

// A dense design matrix as a source of rows. Blocks are copied from it as they are needed.
class MatrixRows : public RowSource {
 public:
  // Without `events` the rows can only be predicted. Without `trials` each row is one.
  MatrixRows(const kernels::Strided& features, std::span<const double> events, std::span<const double> trials = {},
             std::span<const double> offset = {})
      : features_(features), events_(events), trials_(trials), offset_(offset) {}

  // For an outcome with classes. `shape` is that of the weights.
  void set_classes(std::span<const double> classes, const Shape& shape) {
    classes_ = classes;
    shape_ = shape;
  }

  Shape shape() const override { return shape_; }
  std::size_t row_count() const override { return features_.rows; }
  std::size_t block_count() const override { return (features_.rows + block_rows - 1) / block_rows; }
  const RowBlock& block(std::size_t index, BlockScratch& scratch) const override;

 private:
  kernels::Strided features_;
  std::span<const double> events_;
  std::span<const double> trials_;
  std::span<const double> offset_;
  std::span<const double> classes_;
  Shape shape_{0, static_cast<std::ptrdiff_t>(features_.columns), 0};
};

}  // namespace bayeslogit
