#include "bayeslogit/fit/fit.hpp"

#include <cmath>

#include "bayeslogit/base/stopwatch.hpp"
#include "bayeslogit/diagnostics/leave_one_out.hpp"
#include "bayeslogit/diagnostics/outcomes_left_out.hpp"
#include "bayeslogit/fit/ladder.hpp"
#include "bayeslogit/fit/multilevel_fit.hpp"
#include "bayeslogit/inference/mode_search.hpp"
#include "bayeslogit/likelihood/binomial.hpp"
#include "bayeslogit/linalg/cholesky.hpp"

namespace bayeslogit {
namespace {

void take_ep(const EpPosterior& ep, Fit& fit) {
  fit.posterior.gaussian = ep.approximation.gaussian;
  fit.log_evidence = ep.approximation.log_normaliser;
  fit.iterations += ep.approximation.iterations;
}

void take_sample(SampledPosterior sampled, Fit& fit) {
  fit.posterior = {std::move(sampled.moments), std::move(sampled.draws)};
  fit.log_evidence = sampled.log_evidence;
  fit.sampling = sampled.summary;
}

// Rows are left out of EP's Gaussian where the fit has one, else out of the draws, else out of Laplace's Gaussian.
// Pairs always leave a Gaussian. `known` has the marginals under that Gaussian, unless it is null.
void leave_out(const Problem& problem, const Fit& fit, const EpPosterior* ep, const RowMarginals* known,
               const CheckSettings& settings, FitChecks& checks, const Context& context) {
  const BinomialLikelihood& likelihood = *problem.likelihood.binomial();
  const Gaussian& gaussian = ep ? ep->approximation.gaussian : fit.laplace.gaussian;
  const CavityRule cavities = ep ? ep->cavities : laplace_cavities(likelihood);
  std::optional<RowMarginals> own;
  const RowMarginals& marginals = known ? *known : own.emplace(problem.rows, gaussian, context);
  checks.left_out = !ep && fit.posterior.has_draws()
                        ? left_out_from_draws(problem.rows, likelihood, fit.posterior.draws, context, settings.keep)
                        : left_out_from_cavities(problem.rows, likelihood, marginals, cavities, context, settings.keep);
  if (!settings.scores_only) checks.pairs = leave_pair_out(problem.rows, gaussian, marginals, cavities, context);
}

FitChecks check(const Problem& problem, const Fit& fit, MethodLadder& ladder, const CheckSettings& settings,
                const Context& context) {
  context.report("checking", 0);
  const EpPosterior* ep = fit.method != Method::laplace && ladder.ep() ? &*ladder.ep() : nullptr;
  FitChecks checks;
  const RowMarginals* marginals = nullptr;
  if (!settings.scores_only) {
    const Assessment& assessment =
        ladder.assess(fit.method == Method::ep ? Assessment::Care::choice : Assessment::Care::verdict);
    checks.mean_shift = assessment.mean_shift();
    checks.laplace = assessment.laplace_check();
    if (fit.method == Method::ep) checks.ep = assessment.ep_errors();
    checks.is_complete = assessment.is_complete();
    marginals = ep ? assessment.ep_marginals() : assessment.laplace_marginals();
  }
  if (problem.likelihood.binomial()) {
    leave_out(problem, fit, ep, marginals, settings, checks, context);
  } else if (const ClassLikelihood* classes = problem.likelihood.classes()) {
    checks.left_out = classes_left_out(problem.rows, *classes, fit.posterior, context, settings.keep);
  } else if (problem.likelihood.is_matched()) {
    checks.left_out = strata_left_out(problem.rows, fit.posterior, context, settings.keep);
  }
  return checks;
}

// Matched sets without predictors have no weights at all. The evidence is the likelihood, and every method is exact.
Fit fit_without_weights(const Problem& problem, const FitSettings& settings, const Context& context) {
  const Approximation exact{{Vector(), dense_covariance(Cholesky())},
                            problem.likelihood.at(problem.rows, Vector(), Derivatives::first, context).value};
  Fit fit{{exact.gaussian}, exact.log_normaliser, 0, exact};
  if (settings.checks)
    fit.checks.emplace().left_out = strata_left_out(problem.rows, fit.posterior, context, settings.checks->keep);
  return fit;
}

Fit fit_from_mode(const Problem& problem, const Approximation& laplace, const FitSettings& settings,
                  const Context& context) {
  Fit fit{{laplace.gaussian}, laplace.log_normaliser, laplace.iterations, laplace, settings.method};
  if (fit.method == Method::laplace && !settings.checks) return fit;
  const LinearMap quantities = settings.checks ? settings.checks->quantities : identity_map(laplace.gaussian.size());
  MethodLadder ladder(problem, laplace, quantities, context);
  if (fit.method == Method::ep) ladder.run_ep();
  // Sampling is exact from any start, so it goes on without EP where that is unsupported or fails.
  if (fit.method == Method::sample) ladder.try_ep(HUGE_VAL);
  if (fit.method == Method::automatic) {
    const MethodChoice choice = ladder.choose(settings.limits);
    fit.method = choice.method;
    fit.shortfall = choice.shortfall;
  }

  if (fit.method != Method::laplace && ladder.ep()) take_ep(*ladder.ep(), fit);
  if (fit.method == Method::sample) {
    context.report("sampling", 0);
    take_sample(sample_posterior(problem, fit.posterior.gaussian, settings.seed, context), fit);
  }
  if (settings.checks) {
    const Stopwatch stopwatch;
    fit.checks = check(problem, fit, ladder, *settings.checks, context);
    fit.check_seconds = stopwatch.seconds();
  }
  return fit;
}

}  // namespace

Scores FitChecks::scores() const {
  Scores scores = left_out.scores();
  scores.auc = pairs ? std::optional(pairs->auc) : std::nullopt;
  scores.auc_se = pairs ? pairs->auc_se : 0;
  return scores;
}

Fit fit_model(const Problem& problem, Start start, const FitSettings& settings, const Context& context) {
  require_supported(traits_of(problem), settings.method);
  if (problem.rows.shape().size() == 0) return fit_without_weights(problem, settings, context);
  if (problem.groups) {
    const auto* laplace = std::get_if<Approximation>(&start);
    return fit_multilevel(problem, laplace ? laplace->gaussian.mean : std::get<Vector>(start), settings, context);
  }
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

MethodChoice choose_method(const Problem& problem, const Approximation& laplace, const LinearMap& quantities,
                           const MethodLimits& limits, const Context& context) {
  return MethodLadder(problem, laplace, quantities, context).choose(limits);
}

}  // namespace bayeslogit
