// Choosing the items that a long table or figure shows.
#pragma once

#include <cmath>
#include <numeric>

#include "bayeslogit/support/base/lists.hpp"

namespace bayeslogit {

// From `first` up to, but not including, `end`.
inline std::vector<std::size_t> indices(std::size_t first, std::size_t end) {
  std::vector<std::size_t> all(end - first);
  std::iota(all.begin(), all.end(), first);
  return all;
}

template <class Item, class Test>
std::vector<Item> filtered(std::vector<Item> items, const Test& test) {
  std::erase_if(items, std::not_fn(test));
  return items;
}

// The indices of the `count` items with the greatest `score`, from the greatest down. NaN comes last.
template <class Items, class Score>
std::vector<std::size_t> ranking(const Items& items, const Score& score, std::size_t count = SIZE_MAX) {
  std::vector<std::size_t> order = indices(0, items.size());
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return std::fmax(std::invoke(score, items[i]), -HUGE_VAL); });
  order.resize(std::min(count, order.size()));
  return order;
}

// Those items, in the order that they had.
template <class Items, class Score>
auto greatest(const Items& items, const Score& score, std::size_t count) {
  std::vector<std::size_t> kept = ranking(items, score, count);
  std::ranges::sort(kept);
  return mapped(kept, [&](std::size_t i) { return items[i]; });
}

}  // namespace bayeslogit
