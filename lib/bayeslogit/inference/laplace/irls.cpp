#include "bayeslogit/inference/laplace/irls.hpp"

namespace bayeslogit {

// A = S0⁻¹ + Σ y(1 − y)φφᵀ, with the value and the gradient.
Quadratic LogPosterior::at(const Vector& w, Derivatives derivatives) const {
  Quadratic sum = problem_.likelihood.at(problem_.rows, w, derivatives, context_);  // Σ y(1 − y)φφᵀ
  if (row_weight_ != 1) sum *= row_weight_;
  problem_.prior.add_to(sum, w);  // S0⁻¹
  return sum;
}

NewtonSummary irls(const LogDensity& log_posterior, Vector w, const NewtonOptions& options, const Context& context) {
  NewtonSafeguards safeguards(log_posterior, options, context);
  FactoredQuadratic here = safeguards.expand(w);  // g and A⁻¹ at w
  if (!std::isfinite(here.value) || !here.gradient.allFinite()) return {Termination::not_finite};

  for (int iteration = 0; iteration < options.most_iterations; ++iteration) {
    safeguards.fall_back_to_qr(w, here);

    // The step A⁻¹g.
    const std::optional<Vector> step =
        here.covariance ? here.covariance->solve(here.gradient) : safeguards.damped_step(w);
    if (!step) return {Termination::no_maximum, iteration};
    if (safeguards.has_converged(w, *step, here)) return {Termination::converged, iteration, w, here};

    // w ← w + A⁻¹g, or a part of that step, and the rows are reweighted.
    if (!safeguards.line_search(w, *step, here)) return {Termination::no_progress, iteration};
  }
  return {Termination::too_many_iterations, options.most_iterations};
}

bool LogPosterior::is_negligible(const Vector& w, const Vector& step, double tolerance) const {
  const RowSource& rows = problem_.rows;
  return rows.largest_product(step.data()) < tolerance || largest_predictor_change(rows, w, step, context_) < tolerance;
}

}  // namespace bayeslogit
