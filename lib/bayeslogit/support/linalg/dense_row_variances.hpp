// The variance of a row's linear predictor under a dense covariance: v = φᵀA⁻¹φ = ‖L⁻¹φ‖².
//
// With φ split into its coded part c and its dense part x, and L⁻¹ into blocks [T11 0; T21 T22],
//
//   v = cᵀ(T11ᵀT11)c + ‖T21·c + T22·x‖²
//
// The first term is a few look-ups however many levels there are. The second, where collinear numbers cancel,
// stays a sum of squares.
#pragma once

#include "bayeslogit/support/linalg/covariance.hpp"

namespace bayeslogit {

class DenseRowVariances : public RowVariances {
 public:
  DenseRowVariances(const Matrix& inverse_lower, const Shape& shape, const Context& context);

  // Serves rows whose coefficients are `map` times the posterior's. The map leaves the dense ones as they are.
  void extend(const LinearMap& map);

  void operator()(const FeatureBlock& block, RowValues& variance) const override;
  void roughen(double bound) override;

 private:
  void look_up_coded(const FeatureBlock& block, RowValues& variance, Matrix& shift) const;

  Index dense_size_;
  Matrix coded_covariance_;         // T11ᵀT11
  Matrix cross_;                    // T21
  Matrix triangle_;                 // T22ᵀ
  Eigen::MatrixXf rough_triangle_;  // takes its place in single precision
};

}  // namespace bayeslogit
