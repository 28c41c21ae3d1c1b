#include "bayeslogit/services/training.hpp"

#include <fmt/core.h>

#include "bayeslogit/base/stopwatch.hpp"
#include "bayeslogit/design/coordinates.hpp"
#include "bayeslogit/diagnostics/accuracy.hpp"
#include "bayeslogit/evidence/refit.hpp"
#include "bayeslogit/likelihood/binomial.hpp"
#include "bayeslogit/rows/matrix_rows.hpp"

namespace bayeslogit {
namespace {

// Without an offset each batch's totals are all that this needs. With one it needs every row, which an update does not
// have.
std::optional<double> log_evidence_without_predictors(const Dataset& data, const Model& model, std::uint64_t seed,
                                                      const Context& context) {
  if (model.training.has_forgotten() || (model.training.is_updated() && model.response.offset)) return std::nullopt;
  if (model.encoding.terms.size() == 1) return model.log_evidence;
  const Encoding bare{.terms = {model.encoding.terms.front()}, .mean_offset = model.encoding.mean_offset};
  const EncodedRows each_row(data, bare);
  Prior prior = make_prior(model.prior, bare, each_row.layout());
  double sum = 0;
  // Batch by batch, as the model went, so that what the Gaussians lose on the way cancels in the Bayes factor.
  for (const Batch& batch : model.training.batches) {
    const double one = 1;
    const MatrixRows all_in_one({&one, 1, 1}, {&batch.totals.events, 1}, {&batch.totals.trials, 1});
    const RowSource& rows = model.response.offset ? static_cast<const RowSource&>(each_row) : all_in_one;
    const Fit fit = fit_model({rows, *model.response.likelihood, prior}, starting_point(data, each_row.layout()),
                              {model.method, seed}, context);
    sum += fit.log_evidence;
    prior = Prior(fit.posterior.gaussian);
  }
  return sum;
}

double log_likelihood_at_mean(const Problem& problem, const Fit& fit, const Context& context) {
  const Gaussian& posterior = fit.posterior.gaussian;
  if (posterior.mean != fit.laplace.gaussian.mean)
    return problem.likelihood.at(problem.rows, posterior.mean, Derivatives::first, context).value;
  // Laplace's evidence holds the log posterior at the mode, which spares a pass.
  return fit.laplace.log_normaliser + fit.laplace.gaussian.log_peak() - problem.prior.log_density(posterior.mean);
}

void note_inaccuracy(const Model& model, const Fit& fit, const FinishOptions& options, Notes& notes) {
  const bool is_update = model.training.is_updated();
  if (fit.shortfall && options.stay_gaussian && fit.shortfall->next == Method::sample) {
    notes.push_back(message(
        "{} stopped short ({}), because a model that is updated must stay Gaussian. For the exact posterior, train on "
        "all the rows with {}.",
        option::method("auto"), fit.shortfall->errors.faults(promised_accuracy), with_method(options.retraining)));
  } else if (fit.shortfall) {
    notes.push_back(shortfall_note(fit.method, *fit.shortfall, options.retraining));
  } else if (const auto fault = options.checks ? accuracy_fault(fit.method, *fit.checks) : std::nullopt) {
    // The automatic choice has already tried to rule out a heavy tail, so only sampling can say more.
    const bool is_unseen =
        fit.method == Method::laplace && fit.checks->laplace.is_good() && model.method == Method::automatic;
    notes.push_back(message("{}. For an accurate fit, {}{} {}.", *fault, is_update ? "train on all the rows" : "train",
                            model.prior.is_flat() ? " under the default prior with" : " with",
                            with_method(options.retraining, is_unseen ? Method::sample : Method::automatic)));
  }
  if (const auto& sampling = fit.sampling; sampling && !sampling->reached_target) {
    notes.push_back(
        message("sampling fell short of its target: the effective sample size is {:.0f} (target 4,000) and the log "
                "evidence's standard error {:.2g} (target 0.01). Compare another {}, or narrow the prior.",
                sampling->ess, sampling->log_evidence_se, option::seed));
  }
}

}  // namespace

void finish_training(const Dataset& data, const Prior& prior, Approximation laplace, const FinishOptions& options,
                     Training& training, Notes& notes, const Context& context) {
  Stopwatch stopwatch;
  Model& model = training.model;
  const EncodedRows rows(data, model.encoding);
  const Problem problem{rows, *model.response.likelihood, prior};
  FitSettings settings{model.method, options.seed};
  if (options.stay_gaussian) settings.limits.furthest = Method::ep;
  if (options.checks || model.method == Method::automatic)
    settings.checks = {checked_quantities(model.encoding, rows.layout())};
  Fit fit = fit_model(problem, std::move(laplace), settings, context);
  note_inaccuracy(model, fit, options, notes);
  model.method = fit.method;
  if (options.checks) {
    training.check = fit.checks->laplace;
    training.ep_check = fit.checks->ep;
    training.left_out = fit.checks->scores();
    if (model.encoding.terms.size() == 1) training.left_out->auc = training.left_out->calibration_slope = std::nullopt;
  }
  training.log_likelihood = log_likelihood_at_mean(problem, fit, context);
  training.sampling = fit.sampling;
  training.iterations = fit.iterations;
  model.posterior = std::move(fit.posterior);
  training.coefficients = estimate_coefficients(model.encoding, model.posterior, training.level, context);
  if (!model.prior.is_flat()) {
    model.log_evidence = model.log_evidence.value_or(0) + fit.log_evidence;
    if (const auto bare = log_evidence_without_predictors(data, model, options.seed, context))
      training.log_bayes_factor = *model.log_evidence - *bare;
  }
  model.training.batches.back().by_laplace = model.method == Method::laplace;
  if (training.check) model.training.batches.back().shift = training.check->shift;
  training.seconds.checks = fit.check_seconds;
  training.seconds.fit += stopwatch.lap() - fit.check_seconds;
}

Batch describe_batch(const DataSource& source, const Dataset& data) {
  Batch batch = batch_of(source.paths);
  batch.totals = data.totals;
  batch.file_fingerprints = data.file_fingerprints;
  return batch;
}

}  // namespace bayeslogit
