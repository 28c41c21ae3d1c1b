// What makes Newton's method safe: a line search, a damped step, a second way to factor A, and a rule for stopping.
// The loop itself is in inference/laplace/irls.cpp.
#pragma once

#include "bayeslogit/support/optimize/log_density.hpp"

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
  no_maximum,   // the gradient vanishes where A is not positive definite
  no_progress,  // no step along the direction gains anything
  too_many_iterations,
};

struct NewtonSummary {
  Termination termination = Termination::converged;
  int iterations = 0;
  Vector point;             // if converged
  FactoredQuadratic local;  // at `point`
};

class NewtonSafeguards {
 public:
  NewtonSafeguards(const LogDensity& density, const NewtonOptions& options, const Context& context)
      : density_(density), options_(options), context_(context) {}

  FactoredQuadratic expand(const Vector& z) const;

  // If A has lost too many digits, takes it again by QR, now and from now on. Nothing is ever added to its diagonal.
  void fall_back_to_qr(const Vector& z, FactoredQuadratic& local);

  // Where the density is not concave, Newton's step may lead downhill. Levenberg's damped step leads up.
  std::optional<Vector> damped_step(const Vector& z) const;

  bool has_converged(const Vector& z, const Vector& step, const FactoredQuadratic& local);

  // Moves z by the first of 1, ½, ¼, … times the step that gains enough, and expands there. False if none does.
  bool line_search(Vector& z, const Vector& step, FactoredQuadratic& local) const;

 private:
  FactoredQuadratic expand(const Vector& z, Derivatives derivatives) const;

  const LogDensity& density_;
  const NewtonOptions& options_;
  const Context& context_;
  bool by_qr_ = false;
  double last_decrement_ = std::numeric_limits<double>::infinity();
  double last_log_determinant_ = std::numeric_limits<double>::quiet_NaN();
};

// Whether a step that led from `value` to `trial` is to be kept. `slope` is the gain that the gradient promised.
bool gains_enough(double value, double slope, double trial_value, double trial_slope);

}  // namespace bayeslogit
