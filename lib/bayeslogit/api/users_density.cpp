#include "bayeslogit/api/users_density.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"

namespace bayeslogit::detail {

namespace {

// The second difference that a step should give. It makes the step 0.03 sd, or longer where rounding error in a large
// value would show.
double wanted_difference(double value) { return std::max(1e-3, 1e-9 * std::abs(value)); }

}  // namespace

double UsersDensity::length_of_step(const Vector& z, double value_at_z, const Vector& direction) const {
  constexpr int most_tries = 60;
  const double wanted = wanted_difference(value_at_z);
  double length = 1;
  bool may_grow = true;
  for (int i = 0; i < most_tries; ++i) {
    const double ahead = value(z + length * direction);
    const double behind = value(z - length * direction);
    const double second = std::abs(ahead + behind - 2 * value_at_z);
    if (!(second < 4 * wanted)) {
      length *= std::isfinite(second) ? std::max(std::sqrt(wanted / second), 0.01) : 0.1;
      may_grow = false;
    } else if (may_grow && second < wanted / 4 && std::abs(ahead - behind) < 1e3 * wanted) {
      length *= std::min(std::sqrt(wanted / second), 10.0);
    } else {
      break;
    }
  }
  return length;
}

// Richardson's extrapolation from the whole and the half step, whose error is of the fourth order.
UsersDensity::Derivatives1d UsersDensity::differences(const Vector& z, double value_at_z, const Vector& step) const {
  const auto gain = [&](double t) { return value(z + t * step) - value_at_z; };
  const std::array gains{gain(0.5), gain(-0.5), gain(1), gain(-1)};
  return {(8 * (gains[0] - gains[1]) - (gains[2] - gains[3])) / 6,
          (16 * (gains[0] + gains[1]) - (gains[2] + gains[3])) / 3};
}

UsersDensity::Derivatives1d UsersDensity::along(const Vector& z, double value_at_z, const Vector& direction) const {
  const double length = length_of_step(z, value_at_z, direction);
  const auto [slope, curvature] = differences(z, value_at_z, length * direction);
  return {slope / length, curvature / (length * length)};
}

Matrix UsersDensity::curvatures_along(const Vector& z, double value_at_z, const Matrix& directions) const {
  Vector lengths(z.size());
  for (Index j = 0; j < z.size(); ++j) lengths[j] = length_of_step(z, value_at_z, directions.col(j));
  const Vector inverses = lengths.cwiseInverse();
  return inverses.asDiagonal() * curvatures_from_gradients(z, directions * lengths.asDiagonal()) *
         inverses.asDiagonal();
}

// These two give BᵀHB, for the steps B and the Hessian H.
Matrix UsersDensity::curvatures_from_values(const Vector& z, double value_at_z, Vector& slopes) const {
  Matrix curvatures(z.size(), z.size());
  slopes.resize(z.size());
  for (Index i = 0; i < z.size(); ++i) {
    const auto [slope, curvature] = differences(z, value_at_z, steps_.col(i));
    slopes[i] = slope;
    curvatures(i, i) = curvature;
    for (Index j = 0; j < i; ++j) {
      const double between = differences(z, value_at_z, (steps_.col(i) + steps_.col(j)) / 2).curvature;
      curvatures(i, j) = curvatures(j, i) = 2 * between - (curvature + curvatures(j, j)) / 2;
    }
  }
  return curvatures;
}

Matrix UsersDensity::curvatures_from_gradients(const Vector& z, const Matrix& steps) const {
  Matrix changes(z.size(), z.size());
  for (Index j = 0; j < z.size(); ++j) {
    const auto gradient = [&](double t) -> Vector {
      const Vector point = z + t * steps.col(j);
      const Values found = function_(Values(point.data(), point.size())).gradient;
      if (std::ssize(found) != z.size()) return Vector::Constant(z.size(), NAN);
      return mapped(found);
    };
    changes.col(j) = (8 * (gradient(0.5) - gradient(-0.5)) - (gradient(1) - gradient(-1))) / 6;
  }
  const Matrix curvatures = product(steps.transpose(), changes);
  return (curvatures + curvatures.transpose()) / 2;
}

Quadratic UsersDensity::at(const Vector& z, Derivatives derivatives) const {
  const Index size = z.size();
  const DensityView local = function_(Values(z.data(), size));
  if (!std::isfinite(local.value)) return {local.value, Vector::Zero(size), dense_precision(Matrix::Zero(size, size))};
  const bool has_gradient = !local.gradient.empty();
  const bool has_hessian = local.hessian.rows > 0;
  if (((has_gradient || has_hessian) && std::ssize(local.gradient) != size) ||
      (has_hessian && (local.hessian.rows != size || local.hessian.columns != size))) {
    fail(Fault::usage, "at a point of {0} dimensions the gradient must have {0} entries and the Hessian {0} × {0}.",
         size);
  }
  Quadratic result{local.value, mapped(local.gradient)};
  if (has_hessian) result.negative_hessian = dense_precision(-mapped(local.hessian));
  if (has_hessian || (has_gradient && derivatives == Derivatives::first)) return result;

  for (Index j = 0; j < size; ++j) steps_.col(j) *= length_of_step(z, result.value, steps_.col(j));
  Vector slopes;
  const Matrix curvatures =
      has_gradient ? curvatures_from_gradients(z, steps_) : curvatures_from_values(z, result.value, slopes);
  const Matrix from_steps = Cholesky(steps_.transpose()).inverse_lower();  // B⁻ᵀ
  if (!has_gradient) result.gradient = from_steps.lazyProduct(slopes);
  result.negative_hessian = dense_precision(-product(product(from_steps, curvatures), from_steps.transpose()));
  if (const std::optional<Cholesky> root = Cholesky::of(-curvatures / wanted_difference(result.value)))
    steps_ = product(steps_, root->inverse_lower().transpose());
  return result;
}

}  // namespace bayeslogit::detail
