#include "bayeslogit/analysis/misfit/examined_rows.hpp"

namespace bayeslogit::misfit {

ExaminedRows::ExaminedRows(const Examination& examination, std::vector<Features> added)
    : data_(examination.data),
      rows_(examination.rows),
      stride_(examination.stride),
      added_(std::move(added)),
      shape_(rows_.layout().shape) {
  for (const Features& features : added_) width_ += features.width;
  shape_.dense_size += width_;
  const auto [before, total] = data_.table.global_blocks;
  for (std::size_t b = 0; b < data_.table.blocks.size(); ++b) {
    if ((before + b) % stride_ == 0) blocks_.push_back(b);
  }
  global_blocks_ = {(before + stride_ - 1) / stride_, (total + stride_ - 1) / stride_};
}

const RowBlock& ExaminedRows::block(std::size_t index, BlockScratch& scratch) const {
  const TableBlock table = data_.table.load(blocks_[index], scratch.stored);
  const RowBlock& own = rows_.encode(table, scratch);
  thread_local std::vector<double> storage;
  storage.resize(std::max(storage.size(), block_rows * width_));
  const auto rows = static_cast<Index>(own.rows);
  Eigen::Map<Matrix> columns(storage.data(), static_cast<Index>(padded(own.rows)), width_);
  columns.bottomRows(columns.rows() - rows).setZero();
  Index next = 0;
  for (const Features& features : added_) {
    features.write(table, own, columns.block(0, next, rows, features.width));
    next += features.width;
  }
  for (Index j = 0; j < width_; ++j) scratch.block.dense.push_back({columns.col(j).data()});
  return scratch.block;
}

}  // namespace bayeslogit::misfit
