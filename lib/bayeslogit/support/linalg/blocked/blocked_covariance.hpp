// A⁻¹, held by a Cholesky factor L with sparse columns and then a dense core.
#pragma once

#include <mutex>

#include "bayeslogit/support/linalg/blocked/blocked_precision.hpp"
#include "bayeslogit/support/linalg/covariance.hpp"

namespace bayeslogit {

class BlockedCovariance final : public Covariance, public std::enable_shared_from_this<BlockedCovariance> {
 public:
  BlockedCovariance(SharedPattern pattern, Vector values, Cholesky core)
      : pattern_(std::move(pattern)), values_(std::move(values)), core_(std::move(core)) {}

  const BlockedPattern& pattern() const { return *pattern_; }
  const Vector& values() const { return values_; }  // of the sparse columns
  const Cholesky& core() const { return core_; }

  BlockedPrecision precision() const;  // A = LLᵀ
  // The factor of the last weights' marginal precision. They must lie in the core.
  Cholesky marginal_of_last(Index count) const { return Cholesky(core_.lower().bottomRightCorner(count, count)); }

  double log_det_precision() const override;
  double least_scaled_eigenvalue() const override { return core_.least_scaled_eigenvalue(); }

  Vector solve(const Vector& b) const override { return colour(whiten_gradient(b)); }
  Vector whiten(const Vector& x) const override;
  Vector colour(const Vector& z) const override;
  Vector whiten_gradient(const Vector& g) const override;
  Vector colour_gradient(const Vector& g) const override;

  Matrix colour_each(const Matrix& z, const Context& context) const override;
  Matrix whiten_each_gradient(const Matrix& g, const Context& context) const override;
  Vector sds(const LinearMap& map, const Context& context) const override;
  Matrix root_of(const LinearMap& map, const Context& context) const override;
  Matrix matrix(const Context& context) const override;
  std::unique_ptr<RowVariances> row_variances(const Shape& shape, const Context& context,
                                              const LinearMap* extension) const override;
  const Cholesky& dense() const override;

 private:
  SharedPattern pattern_;
  Vector values_;
  Cholesky core_;
  mutable std::once_flag made_dense_;
  mutable Cholesky dense_;
};

using SharedBlockedCovariance = std::shared_ptr<const BlockedCovariance>;

}  // namespace bayeslogit
