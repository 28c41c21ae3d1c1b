#pragma once

#include <utility>

#include "bayeslogit/support/math/symmetric.hpp"

namespace bayeslogit {

// Nodes and weights for a mean under N(0, 1), by the method of Golub and Welsch.
inline std::pair<Vector, Vector> gauss_hermite(Index count) {
  Matrix jacobi = Matrix::Zero(count, count);
  for (Index i = 1; i < count; ++i) jacobi(i, i - 1) = jacobi(i - 1, i) = std::sqrt(static_cast<double>(i));
  const Eigensystem system = eigensystem_of(jacobi);
  return {system.values, system.vectors.row(0).cwiseAbs2()};
}

}  // namespace bayeslogit
