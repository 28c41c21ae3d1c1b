// The covariance A⁻¹ of a Gaussian, held by a factor of its precision, A = LLᵀ. Variances are then sums of squares, and
// never negative. Callers ask what they need to know, and do not see how the factor is stored.
#pragma once

#include <memory>

#include "bayeslogit/support/linalg/cholesky.hpp"
#include "bayeslogit/support/linalg/feature_block.hpp"
#include "bayeslogit/support/math/linear_map.hpp"

namespace bayeslogit {

// φᵀA⁻¹φ for each row of a block. Threads may share one.
class RowVariances {
 public:
  virtual ~RowVariances() = default;
  virtual void operator()(const FeatureBlock& block, RowValues& variances) const = 0;
  // Lets it work in single precision, if that is quicker and cannot overflow. No row's Σ|φj| exceeds the bound.
  virtual void roughen(double /*bound*/) {}
};

// It never changes, so Gaussians and threads may share it.
class Covariance {
 public:
  virtual ~Covariance() = default;

  virtual double log_det_precision() const = 0;  // ln|A|
  // An estimate of the least eigenvalue of A scaled to a unit diagonal.
  virtual double least_scaled_eigenvalue() const = 0;

  virtual Vector solve(const Vector& b) const = 0;  // A⁻¹b

  // Between a deviation x from the mean and z = Lᵀx, which is standard normal.
  virtual Vector whiten(const Vector& x) const = 0;           // Lᵀx
  virtual Vector colour(const Vector& z) const = 0;           // L⁻ᵀz
  virtual Vector whiten_gradient(const Vector& g) const = 0;  // L⁻¹g
  virtual Vector colour_gradient(const Vector& g) const = 0;  // Lg

  // The rest may have to invert the factor first. They do that once.

  virtual Matrix colour_each(const Matrix& z, const Context& context) const = 0;
  virtual Matrix whiten_each_gradient(const Matrix& g, const Context& context) const = 0;

  // Of each coordinate of map·x.
  virtual Vector sds(const LinearMap& map, const Context& context) const = 0;
  // L⁻¹·mapᵀ, whose Gram matrix is the covariance of map·x. A sparse factor leaves out the rows that are all 0.
  virtual Matrix root_of(const LinearMap& map, const Context& context) const = 0;
  // A⁻¹ itself.
  virtual Matrix matrix(const Context& context) const = 0;
  // For rows of this shape or, given an `extension`, for rows whose weights are that map of x.
  virtual std::unique_ptr<RowVariances> row_variances(const Shape& shape, const Context& context,
                                                      const LinearMap* extension = nullptr) const = 0;

  // A's triangular factor, for work that has no other way. It need not be the L that the functions above use.
  virtual const Cholesky& dense() const = 0;

  Matrix of(const LinearMap& map, const Context& context) const {
    const Matrix root = root_of(map, context);
    return product(root.transpose(), root);
  }
};

using SharedCovariance = std::shared_ptr<const Covariance>;

// Null if there is no factor.
SharedCovariance dense_covariance(std::optional<Cholesky> factor);

}  // namespace bayeslogit
