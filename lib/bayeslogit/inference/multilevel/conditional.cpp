#include "bayeslogit/inference/multilevel/conditional.hpp"

#include <Eigen/Cholesky>

#include "bayeslogit/inference/diagnostics/gradient_probes.hpp"
#include "bayeslogit/inference/laplace/laplace.hpp"
#include "bayeslogit/inference/likelihood/row_terms.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

ConditionalFit by_laplace(const MultilevelProblem& problem, const Covariances& covariances, Vector start,
                          double tolerance, const Context& context) {
  const NewtonOptions options{
      .tolerance = std::sqrt(tolerance), .rounding_tolerance = std::max(1e-5, std::sqrt(tolerance)), .rough = true};
  Approximation q =
      laplace_approximation(ConditionalPosterior(problem, covariances), std::move(start), options, context);
  const auto covariance = std::static_pointer_cast<const BlockedCovariance>(q.gaussian.covariance);
  const GroupedRows& rows = problem.rows;
  return {
      covariances, q.log_normaliser, std::move(q.gaussian.mean),
      covariance,  q.iterations,     level_precisions(*covariance, rows.finest(), covariances[rows.order().front()])};
}

// Newton's method. The rule's points move with the levels, so the value has a little noise, and a short step is
// trusted.
ConditionalFit by_quadrature(const MultilevelProblem& problem, const Covariances& covariances, LevelGuess guess,
                             int refinement, double tolerance, const Context& context) {
  constexpr int most_steps = 100;
  const auto at = [&](LevelGuess point) {
    context.report("", 0);
    return integrate_levels(problem, covariances, std::move(point), Derivatives::second, refinement, context);
  };
  IntegratedLevels here = at(std::move(guess));
  double last_decrement = HUGE_VAL;
  for (int steps = 0; steps < most_steps && here.covariance; ++steps) {
    Vector step = here.covariance->solve(here.gradient);
    const double decrement = step.dot(here.gradient);
    const bool has_stalled = decrement < 0.05 && decrement > std::exchange(last_decrement, decrement) / 2;
    if (decrement < tolerance || has_stalled) {
      const double log_peak = Gaussian{step, here.covariance}.log_peak() - here.log_level_peaks;
      return {covariances,
              here.value + decrement / 2 - log_peak,
              here.exact.weights + step,
              here.covariance,
              steps,
              std::move(here.exact.precisions),
              here.terms.col(RowTerm::score),
              std::move(here.row_weights)};
    }
    const LevelGuess from = std::move(here.exact);
    const double value = std::exchange(here, {}).value;
    for (int halvings = 0; halvings < 40; ++halvings, step /= 2) {
      here = at({from.weights + step, from.precisions});
      if (here.covariance && (decrement < 0.25 || here.value > value || here.gradient.dot(step) >= 0)) break;
    }
  }
  fail(Fault::fit,
       "the search for the mode did not converge with the levels integrated out. Try {}, or a narrower prior.",
       Option{"method", "sample"});
}

}  // namespace

LevelGuess guess_from(const ConditionalFit& near, const LevelRange& finest, std::size_t term,
                      const Covariances& covariances) {
  LevelGuess guess{near.mean, near.level_precisions};
  const Matrix before = precision_of(near.covariances[term]);
  const Matrix after = precision_of(covariances[term]);
  if (finest.effects == 1) {
    const auto rows = guess.precisions.row(0).transpose().array().max(0);
    guess.precisions.row(0) = rows;
    guess.weights.head(finest.levels).array() *= (rows + before(0, 0)) / (rows + after(0, 0));
    return guess;
  }
  Eigen::LLT<Matrix> factor(finest.effects);
  for (Index level = 0; level < finest.levels; ++level) {
    auto rows = Matrix::Map(guess.precisions.col(level).data(), finest.effects, finest.effects);
    auto effects = guess.weights.segment(finest.first_of(level), finest.effects);
    if (factor.compute(rows + 0.5 * after).info() != Eigen::Success) rows.setZero();
    effects = factor.compute(rows + after).solve((rows + before).lazyProduct(effects)).eval();
  }
  return guess;
}

ConditionalFit fit_conditional(const MultilevelProblem& problem, const ConditionalMethod& method,
                               const Covariances& covariances, LevelGuess guess, double tolerance,
                               const Context& context) {
  return method.by_quadrature
             ? by_quadrature(problem, covariances, std::move(guess), method.refinement, tolerance, context)
             : by_laplace(problem, covariances, std::move(guess.weights), tolerance, context);
}

std::optional<Expansion> expand_conditional(const MultilevelProblem& problem, const ConditionalMethod& method,
                                            const ConditionalFit& fit, const LinearMap& quantities,
                                            const PosteriorMoments& own, double gradients, const Context& context) {
  const auto at_each = [&](const Matrix& points) {
    LogDensities sums{Vector(points.cols()), Matrix::Zero(points.rows(), points.cols())};
    for_each_index(context.workers(), points.cols(), [&](std::size_t job, int worker) {
      if (worker == 0) context.report("", 0);
      const auto j = static_cast<Index>(job);
      const IntegratedLevels local = integrate_levels(problem, fit.covariances, {points.col(j), fit.level_precisions},
                                                      Derivatives::first, method.refinement, Context::serial());
      sums.values[j] = local.value;
      if (std::isfinite(local.value)) sums.gradients.col(j) = local.gradient;
    });
    return sums;
  };
  // The cost is given in gradients, so that the budget is their number.
  std::optional<Expansion> found = expand_by_gradients({at_each, 1, problem.rows.finest().size()},
                                                       {fit.mean, fit.covariance}, quantities, own, context, gradients);
  return found && found->converges ? found : std::nullopt;
}

}  // namespace bayeslogit
