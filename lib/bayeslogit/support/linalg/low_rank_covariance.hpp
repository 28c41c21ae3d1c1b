// The covariance of many weights of which the data inform only a few directions: the prior's, plus a matrix of low
// rank.
//
// The prior makes u = W·x standard normal. The r orthonormal rows of B span the directions of u that the data inform,
// and B·u has the precision KKᵀ. All other directions stay as they were, so
//
//   L = Wᵀ(I + Bᵀ(K − I)B)
//
// Its inverse has K⁻¹ in the place of K, which is Woodbury's identity. No M × M matrix is needed. This L is not
// triangular, so it is not the one that dense() gives.
#pragma once

#include <memory>
#include <mutex>

#include "bayeslogit/support/linalg/covariance.hpp"

namespace bayeslogit {

// A sparse root of a precision WᵀW.
struct SparseRoot {
  LinearMap whitening;         // W
  LinearMap colouring;         // W⁻¹
  double log_determinant = 0;  // ln|W|
};

class LowRankCovariance : public Covariance, public std::enable_shared_from_this<LowRankCovariance> {
 public:
  LowRankCovariance(std::shared_ptr<const SparseRoot> root, std::shared_ptr<const Matrix> basis, Cholesky inner);

  // Null if the covariance is of another kind.
  static const LowRankCovariance* from(const Covariance& any) { return dynamic_cast<const LowRankCovariance*>(&any); }

  const std::shared_ptr<const SparseRoot>& root() const { return root_; }
  const Matrix& basis() const { return *basis_; }   // B
  const Cholesky& inner() const { return inner_; }  // K

  double log_det_precision() const override { return 2 * root_->log_determinant + inner_.log_determinant(); }
  double least_scaled_eigenvalue() const override { return inner_.least_scaled_eigenvalue(); }

  Vector solve(const Vector& b) const override { return colour(whiten_gradient(b)); }
  Vector whiten(const Vector& x) const override;
  Vector colour(const Vector& z) const override { return colour_each(z, Context::serial()); }
  Vector whiten_gradient(const Vector& g) const override { return whiten_each_gradient(g, Context::serial()); }
  Vector colour_gradient(const Vector& g) const override;

  Matrix colour_each(const Matrix& z, const Context& context) const override;
  Matrix whiten_each_gradient(const Matrix& g, const Context& context) const override;
  Vector sds(const LinearMap& map, const Context& context) const override;
  std::unique_ptr<RowVariances> row_variances(const Shape& shape, const Context& context,
                                              const LinearMap* extension) const override;

  // These fail at once if their result would be too large.
  Matrix root_of(const LinearMap& map, const Context& context) const override;
  Matrix matrix(const Context& context) const override;
  const Cholesky& dense() const override;

  // The variances of linear functions e·u, given each ‖e‖² and, in a column, each B·e.
  Vector variances(const Vector& squared_norms, const Matrix& in_basis) const;

 private:
  std::shared_ptr<const SparseRoot> root_;
  std::shared_ptr<const Matrix> basis_;
  Cholesky inner_;
  Matrix inner_inverse_;  // K⁻¹
  mutable std::mutex making_dense_;
  mutable std::optional<Cholesky> dense_;
};

// Fails unless there is room to work with a matrix that has a row for each weight, and so many columns.
void require_room_for_matrix(Index weights, Index columns);

}  // namespace bayeslogit
