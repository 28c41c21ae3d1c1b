#pragma once

#include <cstdint>

#include "bayeslogit/design/dataset.hpp"

namespace bayeslogit {

// Copies of `count` rows of a table, which count equally. The trials are cut, in order, into `count` equal slices and
// one is drawn from each, so a sorted file is covered evenly and a row is drawn in proportion to its trials.
class RowSample {
 public:
  // `count` is a multiple of 8.
  RowSample(const Dataset& data, std::size_t count, std::uint64_t seed);
  RowSample(const RowSample&) = delete;

  const std::vector<TableBlock>& blocks() const { return blocks_; }

 private:
  std::vector<double> cells_;
  std::vector<TableBlock> blocks_;
};

}  // namespace bayeslogit
