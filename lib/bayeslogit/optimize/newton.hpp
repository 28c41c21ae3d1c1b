// Newton's method for the mode of a log density: z ← z + t·A⁻¹∇ ln f, with t from a line search.
// On the logistic log posterior each step solves a weighted least-squares problem, and this is IRLS.
#pragma once

#include "bayeslogit/optimize/quadratic.hpp"

namespace bayeslogit {

struct NewtonOptions {
  // On the decrement √(gᵀA⁻¹g), which bounds the distance to the mode, in sds, along every direction.
  double tolerance = 1e-9;
  // What is accepted once rounding error keeps the decrement from falling.
  double rounding_tolerance = 1e-6;
  int most_iterations = 500;
  // Stop on the decrement alone. Enough for a starting point.
  bool rough = false;
  // Go on from a saddle point to a maximum beside it, where otherwise the answer is no_maximum.
  bool leave_saddles = false;
};

enum class Termination {
  converged,
  not_finite,   // the density or its derivatives, at the start
  no_maximum,   // the gradient vanishes where the curvature is not positive definite
  no_progress,  // no step along the direction gains anything
  too_many_iterations,
};

struct NewtonSummary {
  Termination termination = Termination::converged;
  int iterations = 0;
  Vector point;
  FactoredQuadratic local;  // at `point`
};

NewtonSummary find_mode(const LogDensity& density, Vector start, const NewtonOptions& options, const Context& context);

// Whether a step that led from `value` to `trial` is to be kept. `slope` is the gain that the gradient promised.
bool gains_enough(double value, double slope, double trial_value, double trial_slope);

// Below this Cholesky::least_scaled_eigenvalue, a curvature that was formed has lost too many digits.
inline constexpr double ill_conditioned = 1e-8;

}  // namespace bayeslogit
