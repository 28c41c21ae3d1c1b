// ln p(data | θ) + ln p(θ), where each value takes a fit of all the weights.
#pragma once

#include <vector>

#include "bayeslogit/math/matrix.hpp"

namespace bayeslogit {

struct HyperNode {
  Vector theta;
  double log_density = 0;
  Vector gradient;  // exact for plain EP, and otherwise a guide

  // What the fit found there.
  double correction = 0;  // the part of the log density that corrects EP
  Vector mean;
  Matrix fixed_covariance;  // empty if it is large
};

class HyperDensity {
 public:
  virtual ~HyperDensity() = default;

  // Later fits start from this one. A rough one has a sound gradient, and may have no value.
  virtual HyperNode move_to(const Vector& theta, bool rough) = 0;
  // The fits run side by side.
  virtual std::vector<HyperNode> at_each(const std::vector<Vector>& thetas) = 0;
  // A guess at the diagonal of the negative Hessian, at the last move.
  virtual Vector information() const = 0;
  virtual double cycles_per_node() const = 0;
};

}  // namespace bayeslogit
