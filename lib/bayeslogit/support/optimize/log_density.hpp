#pragma once

#include <tuple>
#include "bayeslogit/support/linalg/precision.hpp"

namespace bayeslogit {

// A log density near a point z: ln f(z + δ) ≈ value + gradientᵀδ − ½ δᵀAδ.
struct Quadratic {
  double value = 0;
  Vector gradient;
  std::unique_ptr<Precision> negative_hessian;  // A; null if only the gradient was asked for

  void operator*=(double factor) {
    value *= factor;
    gradient *= factor;
    if (negative_hessian) negative_hessian->scale(factor);
  }
};

// The same, with A factored.
struct FactoredQuadratic {
  double value = 0;
  Vector gradient;
  SharedCovariance covariance;  // A⁻¹; null if A is not positive definite
};

// A log density at each column of a matrix.
struct LogDensities {
  Vector values;
  Matrix gradients;  // empty unless asked for

  auto parts() { return std::tie(values, gradients); }
  void operator+=(const LogDensities& other) {
    values += other.values;
    gradients += other.gradients;
  }
};

enum class Derivatives { first, second, second_by_qr };

// ln f, for a twice-differentiable density f that need not be normalised.
class LogDensity {
 public:
  virtual ~LogDensity() = default;

  // Outside the support the value is −∞ or NaN.
  virtual Quadratic at(const Vector& z, Derivatives derivatives) const = 0;

  // Whether Derivatives::second_by_qr keeps more digits than Derivatives::second.
  virtual bool offers_qr() const { return false; }

  // Whether a step moves each quantity x that ln f depends on by less than tolerance·(1 + |x|).
  virtual bool is_negligible(const Vector& z, const Vector& step, double tolerance) const {
    return (step.array().abs() < tolerance * (1 + z.array().abs())).all();
  }
};

}  // namespace bayeslogit
