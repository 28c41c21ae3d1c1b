// Small symmetric matrices, by their eigenvalues. This keeps Eigen's solver out of other files.
#pragma once

#include <functional>

#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

struct Eigensystem {
  Vector values;   // ascending
  Matrix vectors;  // one a column
};

Eigensystem eigensystem_of(const Matrix& symmetric);

// The matrix with the same eigenvectors, and with f(λ) for each eigenvalue λ.
Matrix map_eigenvalues(const Matrix& symmetric, const std::function<double(double)>& f);

}  // namespace bayeslogit
