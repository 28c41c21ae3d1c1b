#include "bayeslogit/services/evidence.hpp"

#include <algorithm>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/diagnostics/checks.hpp"
#include "bayeslogit/likelihood/binomial.hpp"

namespace bayeslogit {
namespace {

Method method_for(const Study& study, const EvidenceOptions& options) {
  require_evidence(study.name, study.model);
  const Method method = options.method.value_or(study.model.method);
  require_supported(traits_of(study.model.prior), method);
  return method;
}

RefitSummary summary_of(const Study& study, Method method, Fit& fit, Notes& notes) {
  const Model& model = study.model;
  const bool matches_saved = method == model.method && !model.training.is_updated();
  if (model.training.is_updated()) {
    notes.push_back(
        message("{} is fitted again to the rows of its {} batches at once, which gives a log evidence of {:.2f}; "
                "the batches added up to {:.2f}.",
                printable(study.name), model.training.batches.size(), fit.log_evidence, *model.log_evidence));
  }
  if (fit.sampling && !fit.sampling->reached_target) {
    notes.push_back(
        message("sampling fell short of its target for {}: its log evidence has a standard error of {:.2g}.",
                printable(study.name), fit.sampling->log_evidence_se));
  }
  return {study.name,
          method,
          fit.posterior.gaussian.size(),
          study.data.totals,
          matches_saved ? *model.log_evidence : fit.log_evidence,
          model.prior.is_learned(),
          !model.prior.is_normal(),
          std::move(*fit.checks)};
}

}  // namespace

std::optional<Message> why_no_evidence(const std::string& name, const Model& model) {
  if (model.is_average()) {
    return message(
        "{} is an average of many models, which has no terms of its own to test. Name the model that was searched.",
        printable(name));
  }
  if (!model.log_evidence) {
    return message(
        "{} has a flat prior, under which there is no evidence and no Bayes factor. Train it again without {}.",
        printable(name), option::prior("flat"));
  }
  if (model.training.has_forgotten()) {
    return message(
        "{} was updated with {}, so no fit to a set of rows stands for it. Train a model on the recent rows and test "
        "that.",
        printable(name), option::forget);
  }
  return std::nullopt;
}

void require_evidence(const std::string& name, const Model& model) {
  if (const auto obstacle = why_no_evidence(name, model)) throw Failure(Fault::data, *obstacle);
}

RefitSummary summarise_refit(const Study& study, const EvidenceOptions& options, Notes& notes, const Context& context) {
  const Model& model = study.model;
  const Method method = method_for(study, options);
  context.report("refitting", 0);
  Fit fit = refit(study.data, model.encoding, model.prior, model.posterior.gaussian.mean, {method, options.seed, true},
                  context);
  return summary_of(study, method, fit, notes);
}

ModelEvidence model_evidence(const Study& study, const EvidenceOptions& options, Notes& notes, const Context& context) {
  const Model& model = study.model;
  const Method method = method_for(study, options);
  const TermTestOptions testing{method, options.seed, options.always_refit ? std::optional(true) : std::nullopt};
  TermsEvidence found = test_terms(study.data, model.prior, model.posterior.gaussian.mean, testing, context);
  const double fit = model.response.likelihood
                         ->at(EncodedRows(study.data, model.encoding), found.whole.posterior.gaussian.mean,
                              Derivatives::first, context)
                         .value;
  ModelEvidence evidence;
  evidence.summary = summary_of(study, method, found.whole, notes);
  evidence.log_likelihood = fit;
  evidence.bic = -2 * fit + static_cast<double>(evidence.summary.size) * std::log(study.data.totals.trials);
  evidence.terms = std::move(found.terms);
  evidence.refitted = found.refitted;
  if (!evidence.refitted) {
    notes.push_back(
        message("refitting without each term would take long, so these Bayes factors come from the fitted Gaussian "
                "(Savage-Dickey) and have no leave-one-out gains. `bayeslogit evidence {}` does the refits.",
                option::refit));
  }
  if (evidence.summary.may_be_inaccurate()) {
    notes.push_back(
        message("the Laplace approximation {}, so a Bayes factor near a label's edge is unsafe; {} corrects that.",
                evidence.summary.has_heavy_tails ? "can miss a Student-t prior's tails"
                                                 : fmt::format("is {} here", verdict_on(evidence.summary.checks.shift)),
                option::method(evidence.summary.has_heavy_tails ? "sample" : "ep")));
  }
  if (model.prior.is_learned()) {
    notes.emplace_back(
        "the refits keep the prior scales that training learned. That favours the terms that it kept, and leaves those "
        "that it switched off inconclusive.");
  }
  return evidence;
}

}  // namespace bayeslogit
