// The variance of a row's log-odds under a Gaussian posterior: v = φᵀA⁻¹φ = ‖L⁻¹φ‖².
//
// With φ split into its coded part c and its dense part x, and L⁻¹ into blocks [T11 0; T21 T22],
//
//   v = cᵀ(T11ᵀT11)c + ‖T21·c + T22·x‖²
//
// The first term is a few look-ups however many levels there are. The second, where collinear numbers cancel,
// stays a sum of squares.
#pragma once

#include "bayeslogit/linalg/cholesky.hpp"
#include "bayeslogit/math/linear_map.hpp"
#include "bayeslogit/rows/row_block.hpp"

namespace bayeslogit {

class LogOddsVariance {
 public:
  LogOddsVariance(const Matrix& inverse_lower, const Shape& shape, const Context& context);

  // Serves rows whose coefficients are `map` times the posterior's. The map leaves the dense ones as they are.
  void extend(const LinearMap& map);

  void operator()(const RowBlock& block, RowValues& variance) const;

 private:
  void look_up_coded(const RowBlock& block, RowValues& variance, Matrix& shift) const;

  Index dense_size_;
  Matrix coded_covariance_;  // T11ᵀT11
  Matrix cross_;             // T21
  Matrix triangle_;          // T22ᵀ
};

// The sd of each coordinate of map·w, for w ~ N(·, (LLᵀ)⁻¹).
Vector mapped_sds(const Matrix& inverse_lower, const LinearMap& map);

}  // namespace bayeslogit
