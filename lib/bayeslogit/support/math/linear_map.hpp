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

}  // namespace bayeslogit
