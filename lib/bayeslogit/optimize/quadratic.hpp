#pragma once

#include <optional>

#include "bayeslogit/linalg/cholesky.hpp"

namespace bayeslogit {

// A log density near a point z: ln f(z + δ) ≈ value + gradientᵀδ − ½ δᵀ·curvature·δ. Terms of a sum add.
struct Quadratic {
  double value = 0;
  Vector gradient;
  Matrix curvature;  // only the lower triangle counts; empty when only the slope was asked for

  Quadratic& operator+=(const Quadratic& other) {
    value += other.value;
    gradient += other.gradient;
    curvature.triangularView<Eigen::Lower>() += other.curvature;
    return *this;
  }

  Quadratic& operator*=(double factor) {
    value *= factor;
    gradient *= factor;
    curvature.triangularView<Eigen::Lower>() *= factor;
    return *this;
  }
};

// The same, with the curvature factored. The factor is empty if the curvature is not positive definite.
struct FactoredQuadratic {
  double value = 0;
  Vector gradient;
  std::optional<Cholesky> curvature;
};

enum class Derivatives { first, second };

// ln f, for a twice-differentiable density f that need not be normalised.
class LogDensity {
 public:
  virtual ~LogDensity() = default;

  // Outside the support the value is −∞ or NaN.
  virtual Quadratic at(const Vector& z, Derivatives derivatives) const = 0;

  // For a density that can factor its curvature without forming it, which keeps twice the digits.
  virtual std::optional<FactoredQuadratic> factored_at(const Vector& /*z*/) const { return std::nullopt; }

  // Whether a step moves each quantity x that ln f depends on by less than tolerance·(1 + |x|).
  virtual bool is_negligible(const Vector& z, const Vector& step, double tolerance) const {
    return (step.array().abs() < tolerance * (1 + z.array().abs())).all();
  }
};

}  // namespace bayeslogit
