// A precision matrix A, or a negative Hessian, while it is being summed. Factoring it gives a Covariance.
#pragma once

#include <functional>

#include "bayeslogit/support/linalg/covariance.hpp"
#include "bayeslogit/support/parallel/communicator.hpp"

namespace bayeslogit {

// What one prior term adds to A: Gᵀ(R² − ddᵀ)G, where G is the term's rows of `coordinates` and R is symmetric.
// R is given by its action, so that a term of thousands of levels never needs a matrix of its own.
struct PriorCurvature {
  const LinearMap& coordinates;
  Index start;
  Index size;
  std::function<void(Eigen::Ref<Vector> x)> root;  // x ← R·x
  Vector downdate;                                 // d; empty for a log-concave term
};

class Precision {
 public:
  virtual ~Precision() = default;

  virtual void add(const FeatureBlock& block, const RowValues& weights) = 0;  // Φᵀ·diag(weights)·Φ, for weights ≥ 0
  virtual void add(const PriorCurvature& term) = 0;
  virtual void add(const Covariance& other, double scale) = 0;  // scale times its inverse

  // For sums over rows. `other` is of the same kind and size, and neither has a prior's terms yet.
  virtual void merge(const Precision& other) = 0;
  virtual void sum_over(const Communicator& ranks) = 0;
  virtual void scale(double factor) = 0;
  virtual void clear() = 0;

  // These two use it up. The first gives null unless A is positive definite. In the second the lower triangle counts.
  virtual SharedCovariance factor(const Context& context) && = 0;
  virtual Matrix dense() && = 0;
};

enum class Factorisation {
  cholesky,  // of A, once it is formed
  qr,  // of √W·Φ, without forming A. It keeps twice the digits on nearly collinear columns, and is far slower.
};

// Below this Covariance::least_scaled_eigenvalue, an A that was formed has lost too many digits.
inline constexpr double ill_conditioned = 1e-8;

std::unique_ptr<Precision> dense_precision(Matrix lower_triangle);
std::unique_ptr<Precision> qr_precision(Matrix upper_root);

// A = 0, in the form that suits features of this shape.
inline std::unique_ptr<Precision> zero_precision(const Shape& shape, Factorisation kind = Factorisation::cholesky) {
  return kind == Factorisation::qr ? qr_precision(Matrix::Zero(shape.size(), shape.size()))
                                   : dense_precision(zero_matrix(shape.size(), shape.size()));
}

}  // namespace bayeslogit
