#pragma once

#include <Eigen/SparseCore>

#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

// A change of coordinates, one row for each new coordinate.
using LinearMap = Eigen::SparseMatrix<double, Eigen::RowMajor, Index>;

inline LinearMap identity_map(Index size) {
  LinearMap map(size, size);
  map.setIdentity();
  return map;
}

// For a map I + N in which N leads only one way, as a recentring does from a term to lower ones. The series
// I − N + N² − … then ends.
inline LinearMap unipotent_inverse(const LinearMap& map) {
  LinearMap power = identity_map(map.rows());
  const LinearMap minus_n = (power - map).pruned();
  LinearMap inverse = power;
  while (power.nonZeros() > 0) {
    power = (power * minus_n).pruned();
    inverse += power;
  }
  return inverse;
}

}  // namespace bayeslogit
