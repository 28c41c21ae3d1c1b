#include "bayeslogit/fit/fit.hpp"

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/stopwatch.hpp"
#include "bayeslogit/diagnostics/checks.hpp"
#include "bayeslogit/diagnostics/leave_one_out.hpp"
#include "bayeslogit/fit/support.hpp"
#include "bayeslogit/inference/ep/ep.hpp"
#include "bayeslogit/inference/mode_search.hpp"

namespace bayeslogit {
namespace {

ProblemTraits traits_of(const Problem& problem) {
  return {problem.likelihood.binomial() != nullptr, problem.prior.is_proper(), problem.prior.is_normal()};
}

// Sampling is exact from any start, so it goes on without EP where that is unsupported or fails.
std::optional<EpPosterior> run_ep(const Problem& problem, const Approximation& laplace, Method method,
                                  const Context& context) {
  if (method == Method::laplace || why_unsupported(traits_of(problem), Method::ep)) return std::nullopt;
  try {
    context.report("expectation propagation", 0);
    return ep_posterior(problem, laplace, context);
  } catch (const Failure& error) {
    if (method == Method::ep || error.fault() != Fault::fit) throw;
    return std::nullopt;
  }
}

// Rows are left out of EP's Gaussian where there is one, else out of the draws, else out of Laplace's Gaussian.
FitChecks check(const Problem& problem, const Fit& fit, const std::optional<EpPosterior>& ep,
                const CheckSettings& settings, const Context& context) {
  const Gaussian& laplace = fit.laplace.gaussian;
  const Vector sds = laplace.covariance->sds(settings.quantities, context);
  auto [mean_shift, left_out] = run_checks(problem, laplace, context, settings.keep);
  const double shift = (settings.quantities * mean_shift).cwiseQuotient(sds).cwiseAbs().maxCoeff();
  if (ep) {
    left_out = run_checks(problem, ep->approximation.gaussian, context, settings.keep, ep->cavities).left_out;
  } else if (fit.posterior.has_draws()) {
    left_out =
        left_out_from_draws(problem.rows, *problem.likelihood.binomial(), fit.posterior.draws, context, settings.keep);
  }
  return {std::move(mean_shift), shift, std::move(left_out)};
}

Fit fit_from_mode(const Problem& problem, const Approximation& laplace, const FitSettings& settings,
                  const Context& context) {
  Fit fit{{laplace.gaussian}, laplace.log_normaliser, laplace.iterations, laplace};
  const std::optional<EpPosterior> ep = run_ep(problem, laplace, settings.method, context);
  if (ep) {
    fit.posterior.gaussian = ep->approximation.gaussian;
    fit.log_evidence = ep->approximation.log_normaliser;
    fit.iterations += ep->approximation.iterations;
  }
  if (settings.method == Method::sample) {
    context.report("sampling", 0);
    SampledPosterior sampled = sample_posterior(problem, fit.posterior.gaussian, settings.seed, context);
    fit.posterior = {std::move(sampled.moments), std::move(sampled.draws)};
    fit.log_evidence = sampled.log_evidence;
    fit.sampling = sampled.summary;
  }
  if (settings.checks) {
    context.report("checking", 0);
    const Stopwatch stopwatch;
    fit.checks = check(problem, fit, ep, *settings.checks, context);
    fit.check_seconds = stopwatch.seconds();
  }
  return fit;
}

}  // namespace

Fit fit_model(const Problem& problem, Start start, const FitSettings& settings, const Context& context) {
  require_supported(traits_of(problem), settings.method);
  if (const auto* laplace = std::get_if<Approximation>(&start))
    return fit_from_mode(problem, *laplace, settings, context);
  auto& weights = std::get<Vector>(start);
  if (!settings.learn)
    return fit_from_mode(problem, laplace_posterior(problem, std::move(weights), context), settings, context);

  const LearnedScales learned =
      learn_scales(problem.rows, problem.likelihood, *settings.learn, std::move(weights), context);
  Fit fit = fit_from_mode({problem.rows, problem.likelihood, settings.learn->prior_at(learned.scales)}, learned.laplace,
                          settings, context);
  fit.learned_scales = learned.scales;
  fit.scales_converged = learned.converged;
  return fit;
}

}  // namespace bayeslogit
