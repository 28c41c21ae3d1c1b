// Row n has kn events in mn trials. With an = wᵀφn + on and yn = σ(an):
//
//   ln p(data | w) = Σ kn ln yn + (mn − kn) ln(1 − yn)
//   gradient       = Σ (kn − mn yn) φn
//   curvature      = Σ mn yn (1 − yn) φn φnᵀ
#pragma once

#include "bayeslogit/optimize/quadratic.hpp"
#include "bayeslogit/rows/row_block.hpp"

namespace bayeslogit {

Quadratic likelihood(const RowSource& rows, const Vector& w, Derivatives derivatives, const Context& context);

// A Quadratic whose curvature is RᵀR.
struct RootQuadratic {
  double value = 0;
  Eigen::Matrix<long double, Eigen::Dynamic, 1> gradient;  // its terms cancel where the curvature's do
  Matrix root;

  RootQuadratic& operator+=(const RootQuadratic& other);
  auto parts() { return std::tie(value, gradient, root); }
};

// The likelihood by a QR factorisation of √W·Φ, for nearly collinear columns. Far slower.
RootQuadratic likelihood_by_qr(const RowSource& rows, const Vector& w, const Context& context);

// max |Δan| / (1 + |an|)
double log_odds_movement(const RowSource& rows, const Vector& w, const Vector& step, const Context& context);

}  // namespace bayeslogit
