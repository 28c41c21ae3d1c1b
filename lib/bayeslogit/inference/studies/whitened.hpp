// Covariances are combined in the coordinates z = Lᵀx of a nearby Gaussian, whose precision is LLᵀ. They are close to
// the identity there, so nearly collinear columns cost no digits.
#pragma once

#include "bayeslogit/support/linalg/covariance.hpp"

namespace bayeslogit {

// The covariance of x, from that of z. Null unless it is positive definite.
inline SharedCovariance from_whitened(const Cholesky& frame, const Matrix& covariance, const Context& context) {
  const std::optional<Cholesky> root = Cholesky::of(covariance, context);
  if (!root) return nullptr;
  Matrix upper = Matrix::Zero(frame.size(), frame.size());
  absorb_rows(upper, product(root->inverse_lower(context), frame.lower().transpose()));
  return dense_covariance(Cholesky::from_root(upper));
}

}  // namespace bayeslogit
