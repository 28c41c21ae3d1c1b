#include "bayeslogit/workflow/train.hpp"

#include <algorithm>

#include "bayeslogit/assess/checks.hpp"
#include "bayeslogit/assess/diagnosis.hpp"
#include "bayeslogit/assess/refit.hpp"
#include "bayeslogit/core/fail.hpp"
#include "bayeslogit/core/stopwatch.hpp"
#include "bayeslogit/design/matrix_rows.hpp"
#include "bayeslogit/inference/fit.hpp"
#include "bayeslogit/inference/irls.hpp"
#include "bayeslogit/math/logistic.hpp"
#include "bayeslogit/model/likelihood.hpp"

namespace bayeslogit {
namespace {

std::vector<PriorClause> parse_priors(const TrainOptions& options) {
  std::vector<PriorClause> clauses;
  for (const std::string& text : options.priors) {
    require_suited(options.method, clauses.emplace_back(parse_prior(text)).prior);
  }
  return clauses;
}

Approximation maximum_likelihood(const Dataset& data, const EncodedRows& rows, const Context& context) {
  const Vector start = starting_point(data, rows.layout());
  require_maximum_likelihood(data, rows, context);
  Approximation fit;
  try {
    fit = laplace_posterior(rows, Prior(), start, context);
  } catch (const Error& error) {
    if (error.fault() == Fault::fit) refuse_joint_separation(rows, start, context);
    throw;
  }
  // Separated rows can recede until their pull is lost in the others' rounding, which looks like convergence.
  if (fit.gaussian.precision.least_scaled_eigenvalue() < ill_conditioned) refuse_joint_separation(rows, start, context);
  return fit;
}

double log_evidence_without_predictors(const Dataset& data, const PriorSettings& settings, const TrainOptions& options,
                                       const Context& context) {
  const Encoding bare{.terms = {data.encoding.terms.front()}, .mean_offset = data.encoding.mean_offset};
  const EncodedRows each_row(data, bare);
  const double one = 1;
  const MatrixRows all_in_one({&one, 1, 1}, {&data.totals.events, 1}, {&data.totals.trials, 1});
  const RowSource& rows = data.response.offset ? static_cast<const RowSource&>(each_row) : all_in_one;
  const Prior prior = make_prior(settings, bare, each_row.layout());
  const Approximation laplace = laplace_posterior(rows, prior, starting_point(data, each_row.layout()), context);
  return options.method == Method::laplace
             ? laplace.log_normaliser
             : refine(rows, prior, laplace, options.method, options.seed, context).log_evidence;
}

// The evidence already holds the log posterior at the mode, which spares a pass.
double log_likelihood_at_mode(const Approximation& laplace, const Prior& prior) {
  Quadratic at_mode{0, Vector::Zero(laplace.gaussian.size()), {}};
  prior.add_to(at_mode, laplace.gaussian.mean);
  return laplace.log_normaliser + laplace.gaussian.log_peak() - at_mode.value;
}

void check(const EncodedRows& rows, const Gaussian& laplace, const Matrix& inverse_lower,
           const std::optional<Fit>& refined, Training& training, const Context& context) {
  context.report("checking", 0);
  const FitChecks checks = check_fit(rows, laplace, inverse_lower, refined, ScoreSheet::Keep::sums, context);
  training.shift = checks.shift;
  training.left_out = checks.left_out.scores();
  if (rows.encoding().terms.size() == 1) training.left_out->auc = training.left_out->calibration_slope = std::nullopt;
}

void note_inaccuracy(const Training& training, const Prior& prior, std::vector<std::string>& notes) {
  if (training.model.method == Method::laplace && training.shift) {
    if (prior.is_proper() && !prior.is_normal()) {
      notes.emplace_back(
          "under a Student-t prior the Laplace approximation can miss a heavy tail or a second mode, and its "
          "check cannot see that; --method sample gives the exact posterior.");
    } else if (verdict_on(*training.shift) != "good") {
      notes.push_back(fmt::format(
          "the Laplace approximation is {} here: posterior means may be off by {:.2f} sd, and the "
          "intervals, probabilities and evidence with them; {}--method ep mends that.",
          verdict_on(*training.shift), *training.shift, prior.is_proper() ? "" : "the default prior with "));
    }
  }
  if (const auto& sampling = training.sampling; sampling && !sampling->reached_aim) {
    notes.push_back(
        fmt::format("sampling fell short of its aim: the effective sample size is {:.0f} (aim 4,000) and the log "
                    "evidence's standard error {:.2g} (aim 0.01). Compare another --seed, or narrow the prior.",
                    sampling->ess, sampling->log_evidence_se));
  }
}

}  // namespace

Training train(const TrainOptions& options, std::vector<std::string>& notes, const Context& context) {
  Stopwatch stopwatch;
  const std::vector<PriorClause> clauses = parse_priors(options);
  ModelSpec spec = options.spec;
  for (const PriorClause& clause : clauses) {
    if (clause.term) spec.mentioned.push_back(*clause.term);
  }
  const Dataset data = read_training_data(options.data, spec, notes, context);
  const PriorSettings settings = resolve_priors(clauses, options.prior_scale, data.encoding);
  if (options.prior_scale != default_prior_scale && std::ranges::none_of(settings.terms, &TermPrior::is_scaled)) {
    notes.emplace_back("--prior-scale has no effect, since --prior replaces the default prior for every term.");
  }
  Training training{.model = {data.response, data.encoding, settings, options.method}, .level = options.level};
  Model& model = training.model;
  model.training = {{describe_batch(options.data.paths, data.totals)},
                    options.data.options,
                    data.table.has_header,
                    data.table.decimal_mark,
                    options.command};
  training.seconds.read = stopwatch.lap();

  context.report("fitting", 0);
  const EncodedRows rows(data, data.encoding);
  const Prior prior = make_prior(settings, data.encoding, rows.layout());
  Approximation laplace = prior.is_proper()
                              ? laplace_posterior(rows, prior, starting_point(data, rows.layout()), context)
                              : maximum_likelihood(data, rows, context);
  if (prior.is_proper()) diagnose(data, rows, laplace.gaussian, notes, context);
  Matrix inverse_lower = laplace.gaussian.precision.inverse_lower(context);
  std::optional<Fit> refined;
  if (options.method != Method::laplace) refined = refine(rows, prior, laplace, options.method, options.seed, context);
  training.seconds.fit = stopwatch.lap();

  if (options.checks) check(rows, laplace.gaussian, inverse_lower, refined, training, context);
  training.seconds.checks = stopwatch.lap();

  if (refined) {
    model.posterior = std::move(refined->posterior);
    inverse_lower = model.posterior.gaussian.precision.inverse_lower(context);
    training.log_likelihood = likelihood(rows, model.posterior.gaussian.mean, Derivatives::first, context).value;
    training.sampling = refined->sampling;
  } else {
    training.log_likelihood = log_likelihood_at_mode(laplace, prior);
    model.posterior.gaussian = std::move(laplace.gaussian);
  }
  training.iterations = refined ? refined->iterations : laplace.iterations;
  training.coefficients = estimate_coefficients(model.encoding, model.posterior, inverse_lower, options.level);
  if (prior.is_proper()) {
    model.log_evidence = refined ? refined->log_evidence : laplace.log_normaliser;
    training.log_bayes_factor =
        model.encoding.terms.size() == 1
            ? 0
            : *model.log_evidence - log_evidence_without_predictors(data, settings, options, context);
  }
  note_inaccuracy(training, prior, notes);
  training.seconds.fit += stopwatch.lap();
  return training;
}

}  // namespace bayeslogit
