#include "bayeslogit/analysis/services/update.hpp"
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/studies/pooling.hpp"
#include "bayeslogit/output/results/shared.hpp"

namespace bayeslogit {
namespace {

void set_prior(Result& result, const Model& model) {
  ResultTable terms({{"term", Holds::name}, {"prior", Holds::words}, {"scale"}});
  for (std::size_t t = 0; t < model.prior.terms.size(); ++t) {
    const TermPrior& prior = model.prior.terms[t];
    if (prior != TermPrior())
      terms.add({model.encoding.terms[t].name, prior.text(), prior.is_learned() ? prior.sd : NAN});
  }
  for (const auto& [name, prior] : named_sd_priors(model, false)) terms.add({name, prior});
  if (std::ranges::none_of(model.prior.terms, &TermPrior::is_learned)) terms.drop("scale");
  const auto effects = std::span(model.prior.terms).subspan(1);
  const bool uses_scale =
      std::ranges::any_of(effects.empty() ? std::span(model.prior.terms) : effects, &TermPrior::uses_common_scale);
  result.set_all("prior.", {{"scale", value_if(uses_scale, model.prior.scale)},
                            {"learned", model.prior.is_learned()},
                            {"widened", model.prior.widening > 1}});
  result.set("prior.terms", std::move(terms));
}

// Missing for a model average, and for a model of format 1 or 2 that another method fitted.
void set_laplace(Result& result, const Training& training) {
  const Model& model = training.model;
  const std::optional<LaplaceRecord>& own = training.laplace;
  if (!own && (model.method != Method::laplace || model.is_average() || model.is_study())) return;
  ResultTable table({{"name", Holds::name}, {"mode"}, {"sd"}});
  for (std::size_t j = 0; j < training.coefficients.size(); ++j) {
    const Estimate& estimate = training.coefficients[j];
    table.add({estimate.name, own ? own->modes[j] : estimate.mean, own ? own->sds[j] : estimate.sd});
  }
  result.set("laplace.log_evidence", own ? own->log_evidence : model.log_evidence);
  result.set("laplace.coefficients", std::move(table));
}

void set_scores(Result& result, const std::string& prefix, const Scores& scores) {
  result.set_all(prefix, {{"elpd", scores.elpd},
                          {"elpd_se", scores.elpd_se},
                          {"auc", scores.auc},
                          {"brier", scores.brier},
                          {"calibration_slope", scores.calibration_slope}});
}

void set_errors(Result& result, const std::string& prefix, const Accuracy& errors, const Model& model) {
  result.set_all(prefix, {{"shift", errors.shift},
                          {"sd_error", errors.sd_error},
                          {"evidence_error", value_if(model.log_evidence.has_value(), errors.evidence_error)}});
}

void set_sampling(Result& result, const SamplingSummary& sampling) {
  const auto& chains = sampling.chains;
  result.set("sampling.ess", sampling.ess);
  if (chains) result.set_all("sampling.", {{"r_hat", chains->r_hat}, {"divergences", chains->divergences}});
  if (!chains) result.set("sampling.pareto_k", sampling.pareto_k);
  result.set("sampling.log_evidence_se", sampling.log_evidence_se);
  if (!chains) result.set("sampling.tempered", sampling.tempered);
}

void set_outcome(Result& result, const Model& model) {
  const Response& response = model.response;
  const Totals totals = model.training.totals();
  result.set_all("", {{"target", response.target},
                      {"family", name_of(response.family)},
                      {"link", response.link->link_name()},
                      {"positive", value_if(!response.has_classes(), response.positive)},
                      {"events", value_if(!response.has_classes(), count_value(totals.events))},
                      {"trials", count_value(totals.trials)},
                      {"rows.read", totals.rows_read},
                      {"rows.used", totals.rows_used}});
  if (response.strata) result.set_all("strata.", {{"column", response.strata}, {"used", totals.strata}});
  if (!response.has_classes()) return;
  ResultTable classes({{"name", Holds::name}, {"trials", Holds::count}});
  for (const double trials : model.training.class_trials()) classes.add({response.classes[classes.rows()], trials});
  result.set("classes", std::move(classes));
}

}  // namespace

void set_study(Result& result, const Model& model) {
  if (model.response.study.is_survey()) {
    const DesignRecord& design = *model.record->design;
    result.set_all("design.",
                   {{"clusters", design.clusters}, {"strata", design.strata}, {"df", design.clusters - design.strata}});
  }
  if (model.posterior.pooling) result.set("imputation.count", model.posterior.pooling->count);
}

Result describe_training(const Training& training, const Display& display) {
  const Model& model = training.model;
  Result result;
  set_outcome(result, model);
  result.set("method", name_of(model.method))
      .set("iterations", value_if(model.record.has_value(), training.iterations));
  set_study(result, model);
  set_prior(result, model);
  result.set("level", training.level);
  result.set("coefficients", coefficient_table(training, false));
  set_laplace(result.set("laplace"), training);
  result.set_all("", {{"log_likelihood", value_if(model.record && !model.is_study(), training.log_likelihood)},
                      {"log_evidence", model.log_evidence},
                      {"log_bf", training.log_bayes_factor}});
  result.set("loo").set("check").set("sampling");
  if (training.left_out) set_scores(result, "loo.", *training.left_out);
  if (training.check) {
    set_errors(result, "check.", *training.check, model);
    result.set("check.verdict", name_of(training.check->verdict()));
    if (training.refined_check)
      set_errors(result, "check." + std::string(name_of(model.method)) + ".", *training.refined_check, model);
  }
  if (training.sampling) set_sampling(result, *training.sampling);
  if (!model.encoding.groups.empty())
    result.set("groups", spread_table(model, training.spreads, training.level)).set("loo_groups");
  if (training.new_levels) {
    set_scores(result, "loo_groups.", training.new_levels->scores);
    result.set("loo_groups.group", group_name(model.encoding, model.encoding.groups[training.new_levels->term]));
  }
  result.sheet = coefficient_table(training, true);
  if (display.summary) result.summary = training_summary(result, training, display);
  return result;
}

Result describe_update(const Update& update, const Display& display) {
  const Model& model = update.training.model;
  const Evaluation& batch = update.before;
  const bool has_events = !model.response.has_classes();
  Result result = describe_training(update.training, {.summary = false});
  result.set_all("batch.", {{"number", model.training.batches.size()},
                            {"rows", batch.totals.rows_used},
                            {"events", value_if(has_events, count_value(batch.totals.events))},
                            {"expected_events", value_if(has_events, batch.expected_events)},
                            {"log_loss", batch.log_loss()}});
  result.set("forgotten", model.training.has_forgotten());
  const View scored{{"totals", totals_view(batch.totals)},
                    {"accuracy", model.response.is_binary() ? NAN : batch.accuracy()}};
  if (display.summary) result.summary = training_summary(result, update.training, display, scored);
  return result;
}

}  // namespace bayeslogit
