#include "bayeslogit/services/training.hpp"

#include <fmt/core.h>

#include "bayeslogit/base/stopwatch.hpp"
#include "bayeslogit/diagnostics/checks.hpp"
#include "bayeslogit/evidence/refit.hpp"
#include "bayeslogit/inference/irls.hpp"
#include "bayeslogit/likelihood/likelihood.hpp"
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
    Approximation fit = laplace_posterior(rows, prior, starting_point(data, each_row.layout()), context);
    if (model.method != Method::laplace) {
      Fit refined = refine(rows, prior, fit, model.method, seed, context);
      fit = {std::move(refined.posterior.gaussian), refined.log_evidence};
    }
    sum += fit.log_normaliser;
    prior = Prior(std::move(fit.gaussian));
  }
  return sum;
}

// The evidence already holds the log posterior at the mode, which spares a pass.
double log_likelihood_at_mode(const Approximation& laplace, const Prior& prior) {
  Quadratic at_mode{0, Vector::Zero(laplace.gaussian.size()), {}};
  prior.add_to(at_mode, laplace.gaussian.mean);
  return laplace.log_normaliser + laplace.gaussian.log_peak() - at_mode.value;
}

void add_checks(const EncodedRows& rows, const Gaussian& laplace, const Matrix& inverse_lower,
                const std::optional<Fit>& refined, Training& training, const Context& context) {
  context.report("checking", 0);
  const FitChecks checks = check_fit(rows, laplace, inverse_lower, refined, ScoreSums::Keep::sums, context);
  training.shift = checks.shift;
  training.left_out = checks.left_out.scores();
  if (rows.encoding().terms.size() == 1) training.left_out->auc = training.left_out->calibration_slope = std::nullopt;
}

void note_inaccuracy(const Training& training, const Prior& prior, Notes& notes) {
  if (training.model.method == Method::laplace && training.shift) {
    if (prior.is_proper() && !prior.is_normal()) {
      notes.push_back(
          message("under a Student-t prior the Laplace approximation can miss a heavy tail or a second mode, and its "
                  "check cannot see that; {} gives the exact posterior.",
                  option::method("sample")));
    } else if (!is_good(*training.shift)) {
      notes.push_back(
          message("the Laplace approximation is {} here: posterior means may be off by {:.2f} sd, and the intervals, "
                  "probabilities and evidence with them; {}{} mends that.",
                  verdict_on(*training.shift), *training.shift,
                  training.model.prior.is_flat() ? "the default prior with " : "", option::method("ep")));
    }
  }
  if (const auto& sampling = training.sampling; sampling && !sampling->reached_target) {
    notes.push_back(
        message("sampling fell short of its aim: the effective sample size is {:.0f} (aim 4,000) and the log "
                "evidence's standard error {:.2g} (aim 0.01). Compare another {}, or narrow the prior.",
                sampling->ess, sampling->log_evidence_se, option::seed));
  }
}

}  // namespace

void finish_training(const Dataset& data, const Prior& prior, Approximation laplace, const FinishOptions& options,
                     Training& training, Notes& notes, const Context& context) {
  Stopwatch stopwatch;
  Model& model = training.model;
  const EncodedRows rows(data, model.encoding);
  Matrix inverse_lower = laplace.gaussian.precision.inverse_lower(context);
  std::optional<Fit> refined;
  if (model.method != Method::laplace) refined = refine(rows, prior, laplace, model.method, options.seed, context);
  training.seconds.fit += stopwatch.lap();

  if (options.checks) add_checks(rows, laplace.gaussian, inverse_lower, refined, training, context);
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
  training.coefficients = estimate_coefficients(model.encoding, model.posterior, inverse_lower, training.level);
  if (!model.prior.is_flat()) {
    model.log_evidence = model.log_evidence.value_or(0) + (refined ? refined->log_evidence : laplace.log_normaliser);
    if (const auto bare = log_evidence_without_predictors(data, model, options.seed, context))
      training.log_bayes_factor = *model.log_evidence - *bare;
  }
  model.training.batches.back().by_laplace = model.method == Method::laplace;
  model.training.batches.back().shift = training.shift;
  note_inaccuracy(training, prior, notes);
  training.seconds.fit += stopwatch.lap();
}

Batch describe_batch(const DataSource& source, const Dataset& data) {
  Batch batch = batch_of(source.paths);
  batch.totals = data.totals;
  batch.file_fingerprints = data.file_fingerprints;
  return batch;
}

}  // namespace bayeslogit
