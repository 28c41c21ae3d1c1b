#pragma once

#include <algorithm>

#include "bayeslogit/support/math/matrix.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::testing {

inline Matrix random_matrix(Seeded& random, Index rows, Index columns = 1) {
  Matrix matrix(rows, columns);
  std::generate_n(matrix.data(), matrix.size(), [&] { return random.normal(); });
  return matrix;
}

// Relative to the size of the expected matrix. NaN if either has one.
inline double mismatch(const Matrix& found, const Matrix& expected) {
  if (found.rows() != expected.rows() || found.cols() != expected.cols()) return INFINITY;
  return (found - expected).norm() / std::max(expected.norm(), 1e-300);
}

inline Matrix symmetric(const Matrix& lower) { return lower.selfadjointView<Eigen::Lower>(); }

}  // namespace bayeslogit::testing
