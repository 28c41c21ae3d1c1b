#include "bayeslogit/inference/irls.hpp"

#include "bayeslogit/inference/log_posterior.hpp"
#include "bayeslogit/inference/quasi_newton.hpp"

namespace bayeslogit {

Approximation laplace_posterior(const RowSource& rows, const Prior& prior, Vector start, const Context& context) {
  int steps = 0;
  if (prior.is_proper() && !prior.is_normal()) {
    // A Student-t may give several modes. Ours is the one reached from the normal prior's.
    const Approximation normal = laplace_posterior(rows, prior.as_normal(), start, context);
    start = normal.gaussian.mean;
    steps = normal.iterations;
  }
  NewtonOptions options{.leave_saddles = prior.is_proper() && !prior.is_normal()};
  if (!prior.is_proper()) options.most_iterations = 100;  // separated data would go on for ever
  if (is_large(rows)) {
    options.tolerance = options.rounding_tolerance;
    steps += approach_mode(rows, prior, start, options.tolerance / 2, context);
  }
  Approximation posterior =
      laplace_approximation(LogPosterior(rows, prior, context), std::move(start), options, context);
  posterior.iterations += steps;
  return posterior;
}

}  // namespace bayeslogit
