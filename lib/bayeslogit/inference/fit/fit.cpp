#include "bayeslogit/inference/fit/fit.hpp"

#include "bayeslogit/inference/diagnostics/leave_one_out.hpp"
#include "bayeslogit/inference/diagnostics/outcomes_left_out.hpp"
#include "bayeslogit/inference/fit/ladder.hpp"
#include "bayeslogit/inference/fit/row_space.hpp"
#include "bayeslogit/inference/prior/normal_prior.hpp"
#include "bayeslogit/support/base/stopwatch.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"

namespace bayeslogit {
namespace {

// Without predictors, matched sets and a line through the origin have no weights at all. The evidence is the
// likelihood, and every method is exact.
Fit fit_without_weights(const Problem& problem, const FitSettings& settings, const Context& context) {
  const Approximation exact{
      {Vector(), dense_covariance(Cholesky())},
      problem.likelihood.at(problem.rows, Vector(), Derivatives::first, context).value + problem.prior.log_constant()};
  Fit fit{{exact.gaussian}, exact.log_normaliser, 0, exact};
  if (!settings.checks) return fit;
  const auto offsets = [](const RowBlock& block, std::size_t, Cavities& out) {
    out = {};
    if (block.offset) std::copy_n(block.offset, block.rows, out.without_event.mean.begin());
    out.without_non_event = out.without_event;
  };
  const Tilting* binary = problem.likelihood.tilting();
  fit.checks.emplace().left_out =
      binary ? score_left_out(problem.rows, *binary, offsets, context, settings.checks->keep)
             : leave_one_out(problem.rows, problem.likelihood, fit.posterior, Vector(), context, settings.checks->keep);
  return fit;
}

const Vector& weights_of(const Start& start) {
  const auto* fit = std::get_if<Approximation>(&start);
  return fit ? fit->gaussian.mean : std::get<Vector>(start);
}

std::unique_ptr<Ladder> ladder_for(const Problem& problem, Start start, const FitSettings& settings,
                                   const Context& context) {
  if (problem.groups) return group_ladder(problem, weights_of(start), settings, context);
  // Many learned scales or many further rows can leave no row space to a model that had one.
  const auto* first = std::get_if<Approximation>(&start);
  const Gaussian* const earlier = first ? &first->gaussian : gaussian_of(problem.prior);
  if (earlier && LowRankCovariance::from(*earlier->covariance)) {
    require_room_for_matrix(earlier->size(), earlier->size());
    start = Vector(weights_of(start));
  }
  return flat_ladder(problem, std::move(start), settings, context);
}

}  // namespace

Scores FitChecks::scores() const {
  Scores scores = left_out.scores();
  scores.auc = pairs ? std::optional(pairs->auc) : std::nullopt;
  scores.auc_se = pairs ? pairs->auc_se : 0;
  return scores;
}

Accuracy FitChecks::errors_of(Method method) const {
  if (method == Method::sample) return {};
  return is_complete ? refined.value_or(laplace) : unknown_accuracy;
}

Fit fit_model(const Problem& problem, Start start, const FitSettings& settings, const Context& context) {
  require_supported(traits_of(problem), settings.method);
  if (problem.rows.shape().size() == 0) return fit_without_weights(problem, settings, context);
  if (RowSpace::suits(problem, settings)) {
    const RowSpace space(problem, weights_of(start), settings);
    Fit fit = space.lifted(fit_model(space.problem(), space.start(), space.settings(), context));
    if (const auto* first = std::get_if<Approximation>(&start)) fit.iterations += first->iterations;
    return fit;
  }
  const std::unique_ptr<Ladder> ladder = ladder_for(problem, std::move(start), settings, context);
  const LearnedScales learned = settings.learn ? learn_scales(*ladder, *settings.learn, context) : LearnedScales();

  Stopwatch stopwatch;
  const MethodChoice choice =
      settings.method == Method::automatic ? climb(*ladder, settings.limits) : MethodChoice{settings.method};
  const double choice_seconds = stopwatch.lap();
  Fit fit = ladder->fit(choice.method);
  fit.shortfall = choice.shortfall;
  fit.iterations += learned.iterations;
  fit.learned = learned;
  if (!settings.checks) return fit;

  stopwatch.lap();
  context.report("checking", 0);
  fit.checks = ladder->check(fit, *settings.checks);
  fit.check_seconds = choice_seconds + stopwatch.lap();
  return fit;
}

MethodChoice choose_method(const Problem& problem, Vector start, const LinearMap& quantities,
                           const MethodLimits& limits, const Context& context) {
  const FitSettings settings{.checks = CheckSettings{quantities}};
  if (!RowSpace::suits(problem, settings))
    return climb(*ladder_for(problem, std::move(start), settings, context), limits);
  const RowSpace space(problem, start, settings);
  return climb(*ladder_for(space.problem(), space.start(), space.settings(), context), limits);
}

}  // namespace bayeslogit
