#include "bayeslogit/support/math/symmetric.hpp"

#include <Eigen/Eigenvalues>

namespace bayeslogit {

Eigensystem eigensystem_of(const Matrix& symmetric) {
  if (symmetric.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

Matrix map_eigenvalues(const Matrix& symmetric, const std::function<double(double)>& f) {
  const Eigensystem system = eigensystem_of(symmetric);
  Matrix scaled = system.vectors;
  for (Index j = 0; j < scaled.cols(); ++j) scaled.col(j) *= f(system.values[j]);
  return scaled.lazyProduct(system.vectors.transpose());
}

}  // namespace bayeslogit
