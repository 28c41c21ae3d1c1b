#include "bayeslogit/analysis/services/training.hpp"

#include <fmt/format.h>

#include <numeric>
#include "bayeslogit/analysis/evidence/refit.hpp"
#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/data/design/studies/case_counts.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/multilevel/sampling/chains.hpp"
#include "bayeslogit/inference/rows/matrix_rows.hpp"
#include "bayeslogit/support/base/stopwatch.hpp"

namespace bayeslogit {
namespace {

// Mostly each batch's totals are all that this needs. With an offset or no intercept it needs every row, which an
// update does not have.
std::optional<double> log_evidence_without_predictors(const Dataset& data, const Model& model, std::uint64_t seed,
                                                      const Context& context) {
  const bool needs_rows = model.response.offset || model.encoding.terms.front().is_absorbed;
  if (model.training.has_forgotten() || (model.training.is_updated() && needs_rows)) return std::nullopt;
  if (model.encoding.is_bare()) return model.log_evidence;
  const Encoding bare{
      .terms = {model.encoding.terms.front()}, .mean_offset = model.encoding.mean_offset, .outcome = model.response};
  const EncodedRows each_row(data, bare);
  const Prior first_prior = make_prior({.terms = {model.prior.terms.front()}}, bare, each_row.layout());
  const Method method =
      model.method == Method::corrected || (model.method != Method::laplace && model.method_was_chosen())
          ? Method::automatic
          : model.method;
  std::optional<Gaussian> earlier;
  double sum = 0;
  // Batch by batch, as the model went, so that what the Gaussians lose on the way cancels in the Bayes factor.
  for (const Batch& batch : model.training.batches) {
    const double one = 1;
    MatrixRows all_in_one({&one, 1, 1}, {&batch.totals.events, 1}, {&batch.totals.trials, 1});
    std::vector<double> classes(batch.class_trials.size());
    std::iota(classes.begin(), classes.end(), 0);
    if (!classes.empty()) {
      all_in_one = MatrixRows({&one, classes.size(), 1, 0}, {}, batch.class_trials);
      all_in_one.set_classes(classes, each_row.shape());
    }
    const RowSource& rows = needs_rows ? static_cast<const RowSource&>(each_row) : all_in_one;
    Prior prior = earlier ? Prior(*earlier) : first_prior;
    if (earlier && model.response.likelihood().is_cumulative())
      prior = prior.keeping_order(*earlier, 1, batch.class_trials);
    const Fit fit = fit_model({rows, model.response.likelihood(), prior},
                              earlier ? earlier->mean : starting_point(data, each_row.layout()),
                              {.method = method, .seed = seed, .limits = {.aim = Aim::evidence}}, context);
    sum += fit.log_evidence;
    earlier = fit.posterior.gaussian;
  }
  return sum;
}

double log_likelihood_at_mean(const Problem& problem, const Fit& fit, const Context& context) {
  if (fit.log_likelihood) return *fit.log_likelihood;
  const Gaussian& posterior = fit.posterior.gaussian;
  if (posterior.mean != fit.laplace.gaussian.mean)
    return problem.likelihood.at(problem.rows, posterior.mean, Derivatives::first, context).value;
  // Laplace's evidence holds the log posterior at the mode, which spares a pass.
  return fit.laplace.log_normaliser + fit.laplace.gaussian.log_peak() - problem.prior.log_density(posterior.mean);
}

void note_chains(const SamplingSummary& sampling, Notes& notes) {
  if (!sampling.reached_target) {
    notes.push_back(
        message("sampling fell short of its target: the effective sample size is {:.0f} (target 1,000) and R-hat "
                "{:.3f} (target below 1.01). Compare another {}, or narrow the priors of the sds.",
                sampling.ess, sampling.chains->r_hat, Option{"seed"}));
  }
  if (sampling.chains->divergences > 0)
    notes.push_back(
        message("the sampler had {}, so it may have missed part of the posterior. Narrow the priors of the sds.",
                counted(sampling.chains->divergences, "divergence")));
  if (!(sampling.log_evidence_se < largest_useful_se))
    notes.emplace_back("the evidence is that of the approximation, since sampling it precisely would take too long.");
}

void note_learned_scales(const LearnedScales& learned, Notes& notes) {
  if (!learned.converged) {
    notes.emplace_back(
        "the learned prior scales were still moving after 200 rounds, so the evidence may be short of its maximum.");
  }
  if ((learned.scales.array() > 0.99 * greatest_learned_scale).any()) {
    notes.push_back(
        message("the data widened a prior scale to its limit of 100, as separated data do, so the size of the largest "
                "effects rests on that limit. If you know how large they can be, give {}.",
                Option{"prior-scale"}));
  }
}

void note_inaccuracy(const Model& model, const Fit& fit, const FinishOptions& options, Notes& notes) {
  if (fit.shortfall) {
    notes.push_back(shortfall_note(fit.method, *fit.shortfall, options.retraining));
  } else if (const auto fault = options.checks ? accuracy_fault(fit.method, *fit.checks) : std::nullopt) {
    notes.push_back(message("{}. For an accurate fit, {}{} {}.", *fault,
                            model.training.is_updated() ? "train on all the rows" : "train",
                            model.prior.is_flat() ? " under the default prior with" : " with",
                            with_method(options.retraining, remedy_for(model, fit.method))));
  }
  if (fit.sampling && fit.sampling->chains) {
    note_chains(*fit.sampling, notes);
  } else if (const auto& sampling = fit.sampling; sampling && !sampling->reached_target) {
    notes.push_back(
        message("sampling fell short of its target: the effective sample size is only {:.0f}, and the log "
                "evidence's standard error is {:.2g}. Compare another {}, or narrow the prior.",
                sampling->ess, sampling->log_evidence_se, Option{"seed"}));
  }
}

// Without the checks, a model with no groups stays with plain Laplace.
FitSettings fit_settings(const Model& model, const Layout& layout, const FinishOptions& options) {
  const Method usual = options.checks || options.groups ? Method::automatic : Method::laplace;
  FitSettings settings{options.method.value_or(usual), options.seed};
  if (!options.method) settings.limits.aim = Aim::good;
  if (options.checks || settings.method == Method::automatic)
    settings.checks = {checked_quantities(model.encoding, layout)};
  if (!model.training.is_updated() && (model.prior.is_learned() || model.prior.scale_may_widen))
    settings.learn = hyperparameters(model.prior, model.encoding, layout);
  return settings;
}

LaplaceRecord record_of_laplace(const Model& model, const Approximation& laplace, const Context& context) {
  LaplaceRecord record;
  if (!model.prior.is_flat()) record.log_evidence = model.log_evidence.value_or(0) + laplace.log_normaliser;
  for (const Estimate& estimate : estimate_coefficients(model.encoding, {laplace.gaussian}, 0.95, context)) {
    record.modes.push_back(estimate.mean);
    record.sds.push_back(estimate.sd);
  }
  return record;
}

}  // namespace

Approximation finish_training(const Dataset& data, const Prior& prior, Approximation laplace,
                              const FinishOptions& options, Training& training, Notes& notes, const Context& context) {
  Stopwatch stopwatch;
  Model& model = training.model;
  const EncodedRows rows(data, model.encoding);
  const FitSettings settings = fit_settings(model, rows.layout(), options);
  Fit fit =
      fit_model({rows, model.response.likelihood(), prior, options.groups}, std::move(laplace), settings, context);
  const Vector& scales = fit.learned.scales;
  const Prior final_prior = settings.learn ? settings.learn->prior_at(scales) : prior;
  if (settings.learn) model.prior = with_scales(model.prior, std::span(scales.data(), scales.size()));
  note_learned_scales(fit.learned, notes);
  note_inaccuracy(model, fit, options, notes);
  model.method = fit.method;
  Batch& batch = model.training.batches.back();
  batch.by_laplace = model.method == Method::laplace;
  if (fit.checks) batch.errors = fit.checks->errors_of(fit.method);
  if (options.checks) {
    training.check = fit.checks->laplace;
    training.refined_check = fit.checks->refined;
    training.new_levels = fit.checks->new_levels;
    training.left_out = fit.checks->scores();
    if (model.encoding.is_bare()) training.left_out->auc = training.left_out->calibration_slope = std::nullopt;
  }
  if (model.method != Method::laplace) training.laplace = record_of_laplace(model, fit.laplace, context);
  training.log_likelihood = log_likelihood_at_mean({rows, model.response.likelihood(), final_prior}, fit, context);
  training.sampling = fit.sampling;
  training.iterations = fit.iterations;
  model.posterior = std::move(fit.posterior);
  training.coefficients = estimate_coefficients(model.encoding, model.posterior, training.level, context);
  training.spreads = estimate_spreads(model, training.level);
  if (!model.prior.is_flat()) {
    model.log_evidence = model.log_evidence.value_or(0) + fit.log_evidence;
    if (const auto bare = log_evidence_without_predictors(data, model, options.seed, context))
      training.log_bayes_factor = *model.log_evidence - *bare;
  }
  model.record = static_cast<const FitRecord&>(training);
  training.seconds.checks = fit.check_seconds;
  training.seconds.fit += stopwatch.lap() - fit.check_seconds;
  return std::move(fit.laplace);
}

Training recall_training(Model model, double level, const Context& context) {
  Training training{model.record.value_or(FitRecord())};
  training.level = level;
  training.coefficients = estimate_coefficients(model.encoding, model.posterior, level, context);
  training.spreads = estimate_spreads(model, level);
  training.model = std::move(model);
  return training;
}

Batch describe_batch(const DataSource& source, const Dataset& data) {
  Batch batch = batch_of(paths_of(source.tables));
  CaseCounts counts = count_cases(data);
  batch.totals = counts.totals;
  batch.file_fingerprints = data.file_fingerprints;
  batch.class_trials = std::move(counts.class_trials);
  return batch;
}

}  // namespace bayeslogit
