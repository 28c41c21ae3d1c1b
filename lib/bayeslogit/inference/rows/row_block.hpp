// All that inference sees of the data: blocks of feature rows φn with their outcomes.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "bayeslogit/support/linalg/feature_block.hpp"
#include "bayeslogit/support/parallel/communicator.hpp"

namespace bayeslogit {

struct OneHotRows;
struct Strata;

// Features with their outcomes. The padding has no trials.
struct RowBlock : FeatureBlock {
  const double* events = nullptr;
  const double* trials = nullptr;
  const double* offset = nullptr;   // null if there is none
  const double* classes = nullptr;  // of an outcome with classes: each row's, from 0. `trials` is then its weight
  const Strata* strata = nullptr;   // of matched rows: the whole strata that begin in this block, if any do

  kernels::Outcomes outcomes() const { return {events, trials, rows}; }
};

// out = Φw + offset
void linear_predictors(const RowBlock& block, const double* w, RowValues& out);

// One row's linear predictor under each of `count` draws, which is a multiple of 8. The draws of feature j's weight
// start at draws[j·step].
void drawn_predictor(const RowBlock& block, std::size_t row, const double* draws, std::size_t step, std::size_t count,
                     double* out);

// One thread's room for a block that has to be read or computed.
struct BlockScratch {
  RowBlock block;
  std::vector<double> stored;
  std::vector<double> values;
  std::vector<std::int32_t> indices;
  std::size_t step = 1;  // to the block that the thread will ask for next
};

// Where several ranks share the rows, a source gives this rank's blocks, and a fold adds those of the others.
class RowSource {
 public:
  virtual ~RowSource() = default;
  virtual Shape shape() const = 0;
  virtual std::size_t row_count() const = 0;    // of all ranks
  virtual std::size_t block_count() const = 0;  // of this rank
  // Valid until `scratch` is next used. Threads may call this at once.
  virtual const RowBlock& block(std::size_t index, BlockScratch& scratch) const = 0;
  // An upper bound on |φnᵀx| over all rows, if one is known without a pass.
  virtual double largest_product(const double* /*x*/) const { return std::numeric_limits<double>::infinity(); }
  // Null if the source has no such form. It must outlive the result.
  virtual std::shared_ptr<const OneHotRows> one_hot() const { return nullptr; }

  virtual const Communicator& communicator() const { return Communicator::single(); }
  virtual Communicator::Position global_blocks() const { return {0, block_count()}; }
  // For whatever else is kept for each row.
  virtual std::shared_ptr<MemoryBudget> budget() const { return MemoryBudget::of_free_memory(); }
};

// Every `stride`-th block of another source, counted across all ranks.
class ThinnedRows : public RowSource {
 public:
  ThinnedRows(const RowSource& all, std::size_t stride) : all_(all), stride_(stride), whole_(all.global_blocks()) {}

  Shape shape() const override { return all_.shape(); }
  std::size_t row_count() const override { return all_.row_count() / stride_; }
  std::size_t block_count() const override { return kept(whole_.before + all_.block_count()) - kept(whole_.before); }
  const RowBlock& block(std::size_t index, BlockScratch& scratch) const override {
    scratch.step = stride_;
    return all_.block(index_in_all(index), scratch);
  }
  std::size_t index_in_all(std::size_t index) const {
    return (kept(whole_.before) + index) * stride_ + stride_ / 2 - whole_.before;
  }
  const Communicator& communicator() const override { return all_.communicator(); }
  Communicator::Position global_blocks() const override { return {kept(whole_.before), kept(whole_.total)}; }
  std::shared_ptr<MemoryBudget> budget() const override { return all_.budget(); }

 private:
  std::size_t kept(std::size_t first_blocks) const { return (first_blocks + (stride_ - 1) / 2) / stride_; }

  const RowSource& all_;
  std::size_t stride_;
  Communicator::Position whole_;
};

}  // namespace bayeslogit
