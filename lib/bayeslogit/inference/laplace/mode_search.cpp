#include "bayeslogit/inference/laplace/mode_search.hpp"

#include "bayeslogit/inference/laplace/irls.hpp"
#include "bayeslogit/inference/laplace/quasi_newton.hpp"

namespace bayeslogit {

Approximation laplace_posterior(const Problem& problem, Vector start, const Context& context) {
  const Prior& prior = problem.prior;
  const bool may_have_several_modes = prior.is_proper() && !prior.is_normal();
  int steps = 0;
  if (may_have_several_modes) {
    // Ours is the one reached from the normal prior's.
    const Approximation normal =
        laplace_posterior({problem.rows, problem.likelihood, prior.as_normal()}, start, context);
    start = normal.gaussian.mean;
    steps = normal.iterations;
  }
  NewtonOptions options{.leave_saddles = may_have_several_modes};
  if (!prior.is_proper()) options.most_iterations = 100;  // separated data would go on for ever
  if (is_large(problem.rows)) {
    options.tolerance = options.rounding_tolerance;
    steps += approach_mode(problem, start, options.tolerance / 2, context);
  }
  Approximation posterior = laplace_approximation(LogPosterior(problem, context), std::move(start), options, context);
  posterior.iterations += steps;
  return posterior;
}

}  // namespace bayeslogit
