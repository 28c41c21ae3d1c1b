// The part x = zᵀs of a linear predictor that comes from a level's table, less its mean. It is held as a rising
// function x = T(ζ) of a standard normal.
#pragma once

#include <array>

#include "bayeslogit/inference/multilevel/levels/level_tables.hpp"

namespace bayeslogit {

class SkewedShift {
 public:
  static constexpr std::size_t knots = 17;
  static constexpr double spacing = 0.5;  // in ζ

  SkewedShift(const LevelTable& table, const Vector& z);

  double variance() const { return variance_; }
  double third_cumulant() const;
  // T at the knots, and the weights of the trapezoid rule over them.
  const std::array<double, knots>& values() const { return values_; }
  static const std::array<double, knots>& weights();
  double operator()(double zeta) const;

  // The quantile of x + noise·N(0, 1) at the probability Φ(zeta).
  double quantile(double zeta, double noise) const;

 private:
  std::array<double, knots> values_{};
  double variance_ = 0;
};

}  // namespace bayeslogit
