// ln p(data | θ) + ln p(θ), where each value takes a fit of all the weights.
#pragma once

#include <optional>
#include <vector>

#include "bayeslogit/inference/multilevel/hyperprior.hpp"
#include "bayeslogit/support/math/matrix.hpp"
#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit {

struct HyperNode {
  Vector theta;
  double log_density = 0;
  Vector gradient;  // only a guide, and empty unless it was asked for

  // What the fit found there.
  Vector mean;
  Matrix fixed_covariance;  // empty if it is large
};

class HyperDensity {
 public:
  virtual ~HyperDensity() = default;

  virtual const Hyperprior& hyperprior() const = 0;
  // Later fits start from this one. A rough one has a sound gradient, and may have no value.
  virtual HyperNode move_to(const Vector& theta, bool rough) = 0;
  // The fits run side by side.
  virtual std::vector<HyperNode> at_each(const std::vector<Vector>& thetas, bool with_gradients) = 0;
  // A guess at the diagonal of the negative Hessian, at the last move.
  virtual Vector information() const = 0;
  virtual double cycles_per_node() const = 0;

  // By the surrogate of the last move that was not rough. Threads may call it at once.
  virtual HyperNode surrogate_at(const Vector& theta, bool with_moments) const = 0;
  virtual double cycles_per_surrogate() const = 0;
};

}  // namespace bayeslogit
