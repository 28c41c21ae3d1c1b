#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>
#include "bayeslogit/inference/rows/row_block.hpp"
#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

// Some whole strata. Each one's rows are adjacent, and its features are measured from those of its first row, which
// changes no conditional probability.
struct Strata {
  Matrix features;  // padded, like the three columns below
  Vector events;
  Vector trials;
  Vector offset;
  std::vector<Index> starts{0};  // of each stratum, and then the end

  std::size_t count() const { return starts.size() - 1; }
  Index size(std::size_t stratum) const { return starts[stratum + 1] - starts[stratum]; }
};

// The rows of a matched study, held in memory stratum by stratum. All features are dense, and a row of weight m is
// written out m times: in its own stratum or, if the weights count whole strata, once in each of m copies of it.
class StratifiedRows : public RowSource {
 public:
  // `strata` numbers the stratum of each row of the source, from 0 and without gaps. The weights must be whole.
  StratifiedRows(const RowSource& source, std::span<const std::int32_t> strata, bool weights_count_strata = false);

  Shape shape() const override { return shape_; }
  std::size_t row_count() const override { return row_count_; }
  std::size_t block_count() const override { return blocks_.size(); }
  const RowBlock& block(std::size_t index, BlockScratch& /*scratch*/) const override { return blocks_[index]; }

 private:
  void add_blocks(Strata& strata);

  Shape shape_;
  std::size_t row_count_ = 0;
  std::deque<Strata> parts_;  // each fills at most one block, unless it is a single stratum
  std::vector<RowBlock> blocks_;
};

}  // namespace bayeslogit
