// A fitted model's rows, with further features that the model does not have.
#pragma once

#include <functional>

#include "bayeslogit/analysis/model/model.hpp"
#include "bayeslogit/data/design/dataset.hpp"

namespace bayeslogit::misfit {

// What every check starts from.
struct Examination {
  const Model& model;
  const EncodedRows& rows;
  const Dataset& data;
  const Gaussian& fit;  // at the mode or, with group terms, of the fixed effects
  const Context& context;
  std::size_t stride = 1;  // one block in so many is read
};

struct Features {
  Index width = 1;
  // Given a block's cells and the model's own features, it writes a column for each, without the padding.
  std::function<void(const TableBlock& table, const RowBlock& block, Eigen::Ref<Matrix> out)> write;
};

// The features follow the model's dense ones. A block is valid until the thread asks for the next. Matched rows are not
// yet gathered into their sets.
class ExaminedRows : public RowSource {
 public:
  explicit ExaminedRows(const Examination& examination, std::vector<Features> added = {});

  Shape shape() const override { return shape_; }
  std::size_t row_count() const override { return data_.totals.rows_used / stride_; }
  std::size_t block_count() const override { return blocks_.size(); }
  const RowBlock& block(std::size_t index, BlockScratch& scratch) const override;
  const Communicator& communicator() const override { return rows_.communicator(); }
  Communicator::Position global_blocks() const override { return global_blocks_; }

  // The block's place in the table.
  std::size_t source_of(std::size_t index) const { return blocks_[index]; }

 private:
  const Dataset& data_;
  const EncodedRows& rows_;
  std::size_t stride_;
  std::vector<Features> added_;
  Shape shape_;
  Index width_ = 0;
  std::vector<std::size_t> blocks_;
  Communicator::Position global_blocks_;
};

}  // namespace bayeslogit::misfit
