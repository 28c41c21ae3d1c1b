// The weights of a multilevel model are the group terms' effects, in the order of their elimination, and then the fixed
// effects. A level's effects stand together.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

namespace bayeslogit {

struct LevelRange {
  std::ptrdiff_t start = 0;
  std::ptrdiff_t levels = 0;
  std::ptrdiff_t effects = 1;

  std::ptrdiff_t size() const { return levels * effects; }
  std::ptrdiff_t end() const { return start + size(); }
  std::ptrdiff_t first_of(std::ptrdiff_t level) const { return start + level * effects; }
};

// The positions of the terms, by their starts.
inline std::vector<std::size_t> elimination_order(std::span<const LevelRange> ranges) {
  std::vector<std::size_t> order(ranges.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t t) { return ranges[t].start; });
  return order;
}

}  // namespace bayeslogit
