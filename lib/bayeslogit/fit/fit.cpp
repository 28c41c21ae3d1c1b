#include "bayeslogit/fit/fit.hpp"

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/inference/ep/ep.hpp"

namespace bayeslogit {

Fit refine(const RowSource& rows, const Prior& prior, const Approximation& laplace, Method method, std::uint64_t seed,
           const Context& context) {
  Fit fit{.iterations = laplace.iterations};
  if (prior.is_normal()) {
    try {
      context.report("expectation propagation", 0);
      EpPosterior ep = ep_posterior(rows, prior, laplace, context);
      fit.log_evidence = ep.approximation.log_normaliser;
      fit.iterations += ep.approximation.iterations;
      fit.posterior.gaussian = *(fit.ep_gaussian = std::move(ep.approximation.gaussian));
      fit.ep_cavities = std::move(ep.cavities);
    } catch (const Failure& error) {
      // Sampling is exact from any start, and Laplace's will do.
      if (method == Method::ep || error.fault() != Fault::fit) throw;
    }
  }
  if (method == Method::ep) return fit;
  context.report("sampling", 0);
  SampledPosterior sampled =
      sample_posterior(rows, prior, fit.ep_gaussian ? *fit.ep_gaussian : laplace.gaussian, seed, context);
  fit.posterior = {std::move(sampled.moments), std::move(sampled.draws)};
  fit.log_evidence = sampled.log_evidence;
  fit.sampling = sampled.summary;
  return fit;
}

}  // namespace bayeslogit
