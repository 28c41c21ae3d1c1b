// All that inference sees of the data: blocks of feature rows φn with their outcomes.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "bayeslogit/math/kernels.hpp"
#include "bayeslogit/parallel/block_store.hpp"
#include "bayeslogit/parallel/communicator.hpp"

namespace bayeslogit {

// One number for each row of a block.
using RowValues = std::array<double, block_rows>;

// A categorical term: row n has value[n] at coefficient index[n], and 0 at the term's other coefficients.
// At a reference level the value is 0 too.
struct CodedFeature {
  const std::int32_t* index = nullptr;
  const double* value = nullptr;
};

// The coded features' coefficients come first, in ascending ranges; then one for each dense column.
struct Shape {
  std::ptrdiff_t coded_size = 0;
  std::ptrdiff_t dense_size = 0;
  std::size_t coded_features = 0;

  std::ptrdiff_t size() const { return coded_size + dense_size; }
};

// Every array is padded, and the padding has no trials.
struct RowBlock {
  std::size_t rows = 0;
  std::vector<CodedFeature> coded;
  std::vector<kernels::Column> dense;
  std::ptrdiff_t first_dense = 0;  // the coefficient of the first dense column
  const double* events = nullptr;
  const double* trials = nullptr;
  const double* offset = nullptr;  // null if there is none

  kernels::Outcomes outcomes() const { return {events, trials, rows}; }
};

// One thread's room for a block that has to be read or computed.
struct BlockScratch {
  RowBlock block;
  std::vector<double> stored;
  std::vector<double> values;
  std::vector<std::int32_t> indices;
};

// Where a team shares the rows, a source gives this rank's blocks, and a fold adds those of the others.
class RowSource {
 public:
  virtual ~RowSource() = default;
  virtual Shape shape() const = 0;
  virtual std::size_t row_count() const = 0;    // of the whole team
  virtual std::size_t block_count() const = 0;  // of this rank
  // Valid until `scratch` is next used. Threads may call this at once.
  virtual const RowBlock& block(std::size_t index, BlockScratch& scratch) const = 0;
  // An upper bound on |φnᵀx| over all rows, if one is known without a pass.
  virtual double largest_product(const double* /*x*/) const { return std::numeric_limits<double>::infinity(); }

  virtual const Communicator& communicator() const { return Communicator::single(); }
  virtual Communicator::Position global_blocks() const { return {0, block_count()}; }
  // For whatever else is kept for each row.
  virtual std::shared_ptr<MemoryBudget> budget() const { return MemoryBudget::of_free_memory(); }
};

// Every `stride`-th block of another source, counted across its team.
class ThinnedRows : public RowSource {
 public:
  ThinnedRows(const RowSource& all, std::size_t stride) : all_(all), stride_(stride), whole_(all.global_blocks()) {}

  Shape shape() const override { return all_.shape(); }
  std::size_t row_count() const override { return all_.row_count() / stride_; }
  std::size_t block_count() const override { return kept(whole_.before + all_.block_count()) - kept(whole_.before); }
  const RowBlock& block(std::size_t index, BlockScratch& scratch) const override {
    return all_.block((kept(whole_.before) + index) * stride_ + stride_ / 2 - whole_.before, scratch);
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
