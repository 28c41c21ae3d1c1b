// From one model's Laplace fit to the mode of a model much like it. The first one's Hessian is nearly the second's,
// so steps that reuse it need only gradients. Nothing that is reported comes from here: Newton's method takes over at
// the point reached, and from a good one needs a single Hessian.
#pragma once

#include <span>

#include "bayeslogit/support/linalg/gaussian.hpp"
#include "bayeslogit/support/optimize/log_density.hpp"

namespace bayeslogit {

// On Newton's decrement. The log evidence is then within 1e-6 of that at the mode itself.
inline constexpr double search_tolerance = 1e-7;

// Where a model's weights stand among the whole model's, in ascending order.
using Places = std::span<const Index>;

struct WarmStart {
  Vector point;
  SharedCovariance covariance;  // about that at the point, if known

  // The mode and Hessian of `near` given that the weights that leave are 0. Weights that enter start at 0.
  static WarmStart from(const Gaussian& near, Places near_weights, Places weights, const Context& context);

  // Moves the point uphill while that goes well, and returns whether it is at the mode. It may take `renewals` new
  // Hessians on the way.
  bool converge(const LogDensity& density, int renewals);
};

}  // namespace bayeslogit
