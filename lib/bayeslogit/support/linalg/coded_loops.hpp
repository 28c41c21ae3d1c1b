// Loops over a block's coded features.
#pragma once

#include <algorithm>

#include "bayeslogit/support/linalg/feature_block.hpp"

namespace bayeslogit {

// Visits arrays of up to four features, so that loops over them are unrolled.
template <class Feature, class Visit>
void in_fours(std::span<const Feature> all, const Visit& visit) {
  for (; all.size() >= 4; all = all.subspan(4)) visit(std::array{all[0], all[1], all[2], all[3]});
  if (all.size() == 3) visit(std::array{all[0], all[1], all[2]});
  if (all.size() == 2) visit(std::array{all[0], all[1]});
  if (all.size() == 1) visit(std::array{all[0]});
}

// Calls visit(n, up to four features), which uses their entries in row n's own column of a matrix. The entries of rare
// levels are not in the cache, so they are asked for early.
template <class Entry, class Visit>
void for_entries_in(const std::array<Entry*, block_rows>& columns, std::span<const CodedFeature> all, std::size_t rows,
                    const Visit& visit) {
  constexpr std::size_t ahead = 24;
  in_fours(all, [&](const auto features) {
    for (std::size_t n = 0; n < rows; ++n) {
      const std::size_t soon = std::min(n + ahead, rows - 1);
      for (const CodedFeature& feature : features) __builtin_prefetch(columns[soon] + feature.index[soon]);
      visit(n, features);
    }
  });
}

}  // namespace bayeslogit
