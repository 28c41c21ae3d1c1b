#pragma once

#include <cstdint>
#include "bayeslogit/analysis/effects/subgroups.hpp"

namespace bayeslogit {

// Copies of `count` rows of each subgroup, which count equally. Its trials are cut, in order, into `count` equal slices
// and one is drawn from each, so a sorted file is covered evenly and a row is drawn in proportion to its trials.
// A subgroup with no more rows than that is copied whole.
class RowSample {
 public:
  RowSample(const Dataset& data, const Subgroups& subgroups, std::size_t count, std::uint64_t seed);
  RowSample(const RowSample&) = delete;

  const std::vector<TableBlock>& blocks() const { return blocks_; }
  const RowValues& weights(std::size_t block) const { return weights_[block]; }

 private:
  std::vector<double> cells_;
  std::vector<TableBlock> blocks_;
  std::vector<RowValues> weights_;
};

}  // namespace bayeslogit
