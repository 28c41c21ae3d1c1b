#include "bayeslogit/inference/laplace/laplace.hpp"

#include "bayeslogit/inference/laplace/irls.hpp"
#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit {
namespace {

void require_maximum(const NewtonSummary& summary) {
  switch (summary.termination) {
    case Termination::converged:
      return;
    case Termination::not_finite:
      fail(Fault::fit, "the log density or its gradient is not finite at the starting point.");
    case Termination::no_maximum:
      fail(Fault::fit, "the point reached is no maximum: the Hessian there is not negative definite.");
    case Termination::no_progress:
      fail(Fault::fit, "the search for the mode did not converge: no step along the gradient gains anything.");
    case Termination::too_many_iterations:
      fail(Fault::fit, "the search for the mode did not converge in {} iterations; there may be no maximum.",
           summary.iterations);
  }
}

}  // namespace

Approximation laplace_approximation(const LogDensity& density, Vector start, const NewtonOptions& options,
                                    const Context& context) {
  NewtonSummary mode = irls(density, std::move(start), options, context);
  require_maximum(mode);
  Gaussian q{std::move(mode.point), std::move(mode.local.covariance)};
  const double log_normaliser = mode.local.value - q.log_peak();
  return {std::move(q), log_normaliser, mode.iterations};
}

}  // namespace bayeslogit
