// From one model's Laplace fit to the mode of a model much like it. The first one's curvature is nearly the second's,
// so steps that reuse it need only gradients. Nothing that is reported comes from here: Newton's method takes over at
// the point reached, and from a good one needs a single curvature.
#pragma once

#include "bayeslogit/math/gaussian.hpp"
#include "bayeslogit/model/quadratic.hpp"

namespace bayeslogit {

// On Newton's decrement. The log evidence is then within 1e-6 of that at the mode itself.
inline constexpr double search_tolerance = 1e-7;

struct WarmStart {
  Vector point;
  std::optional<Cholesky> curvature;  // about that at the point, if known

  // The mode and curvature of `near` given that the weights that leave are 0. Weights that enter start at 0.
  // Both lists say where a model's weights stand among the whole model's, in ascending order.
  static WarmStart from(const Gaussian& near, const std::vector<Index>& near_weights, const std::vector<Index>& weights,
                        const Context& context);

  // Moves the point uphill while that goes well, and returns whether it is at the mode. It may take `renewals` new
  // curvatures on the way.
  bool close_in(const LogDensity& density, int renewals);
};

}  // namespace bayeslogit
