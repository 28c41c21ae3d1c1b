// Where the Cholesky factor of a multilevel model's precision has entries.
//
// The levels of the largest group term come first, and do not touch each other. Their columns are sparse, and so are
// those of the terms in which they are nested. The remaining weights, which end with the fixed effects, form a dense
// core. Each sparse column starts at its diagonal, and ends with the coefficients of all the dense features.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

struct BlockedPattern {
  Index size = 0;
  Index dense_size = 0;
  std::vector<Index> starts{0};  // of each sparse column in `rows`, and then the end
  std::vector<std::int32_t> rows;

  Index core_start() const { return std::ssize(starts) - 1; }
  Index core_size() const { return size - core_start(); }

  // The place in `rows` of a sparse column's entry for a coded feature, or of a neighbour if it has none.
  Index find(Index row, Index column) const {
    Index at = starts[column];
    for (Index count = starts[column + 1] - dense_size - at; count > 1; count -= count / 2)
      at += rows[at + count / 2] <= row ? count / 2 : 0;
    return at;
  }

  // Eliminating a column changes the later ones in which it has an entry. For each of those that is sparse, this calls
  // visit(first, places): that entry is rows[first], and rows[first + i] stands at places[i] in the later column.
  template <class Visit>
  void for_each_later_column(Index column, const Visit& visit) const {
    thread_local std::vector<Index> places;
    const Index end = starts[column + 1];
    for (Index first = starts[column] + 1; first < end && rows[first] < core_start(); ++first) {
      const Index later = rows[first];
      places.resize(end - first);
      for (Index k = first; k < end; ++k)
        places[k - first] = k < end - dense_size ? find(rows[k], later) : starts[later + 1] - (end - k);
      visit(first, std::span<const Index>(places));
    }
  }

  // Rough processor cycles to factor a matrix of this pattern.
  double factor_cost() const;
  // Whether it has the form above, with room for all fill.
  bool is_sound() const;
};

using SharedPattern = std::shared_ptr<const BlockedPattern>;

// An entry below the diagonal.
struct MatrixPlace {
  std::int32_t column;
  std::int32_t row;
};

// Symbolic factorisation. `places` are sorted by column, and leave out the dense features. The first term's columns are
// sparse, and so are those of the terms after it, for as long as that is the quicker way. `term_ends` must not be
// empty.
SharedPattern analyse_pattern(std::span<const MatrixPlace> places, std::span<const Index> term_ends, Index size,
                              Index dense_size);

}  // namespace bayeslogit
