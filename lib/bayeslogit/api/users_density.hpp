#pragma once

#include <functional>
#include "bayeslogit/api/views.hpp"
#include "bayeslogit/support/optimize/log_density.hpp"

namespace bayeslogit::detail {

// The caller's log density. The derivatives that it leaves out come from finite differences.
class UsersDensity : public LogDensity {
 public:
  using Function = std::function<DensityView(Values)>;

  UsersDensity(const Function& function, Index size)
      : function_(function), steps_(1e-3 * Matrix::Identity(size, size)) {}

  Quadratic at(const Vector& z, Derivatives derivatives) const override;
  double value(const Vector& z) const { return function_(Values(z.data(), z.size())).value; }

  // The first and second derivatives of t ↦ ln f(z + t·direction) at 0, from values alone.
  struct Derivatives1d {
    double slope;
    double curvature;
  };
  Derivatives1d along(const Vector& z, double value_at_z, const Vector& direction) const;
  // DᵀHD for the columns D, from the caller's gradient. An entry is NaN where that gives none.
  Matrix curvatures_along(const Vector& z, double value_at_z, const Matrix& directions) const;

 private:
  double length_of_step(const Vector& z, double value_at_z, const Vector& direction) const;
  Derivatives1d differences(const Vector& z, double value_at_z, const Vector& step) const;
  Matrix curvatures_from_values(const Vector& z, double value_at_z, Vector& slopes) const;
  Matrix curvatures_from_gradients(const Vector& z, const Matrix& steps) const;

  const Function& function_;
  // Upper triangular. Its columns follow the axes of the last Gaussian, so that units and correlations cost no digits.
  mutable Matrix steps_;
};

}  // namespace bayeslogit::detail
