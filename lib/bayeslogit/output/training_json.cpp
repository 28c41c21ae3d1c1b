#include <algorithm>

#include "bayeslogit/analysis/services/evaluate.hpp"
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/output/group_report.hpp"
#include "bayeslogit/output/json.hpp"
#include "bayeslogit/output/training_report.hpp"

namespace bayeslogit {
namespace {

Json prior_json(const Model& model) {
  Json terms = Json::array();
  for (std::size_t t = 0; t < model.prior.terms.size(); ++t) {
    const TermPrior& prior = model.prior.terms[t];
    if (prior == TermPrior()) continue;
    terms.push_back({{"term", model.encoding.terms[t].name}, {"prior", prior.text()}});
    if (prior.is_learned()) terms.back()["scale"] = prior.sd;
  }
  for (const Json& sd : sd_priors_json(model)) terms.push_back(sd);
  const auto effects = std::span(model.prior.terms).subspan(1);

  const bool uses_scale =
      std::ranges::any_of(effects.empty() ? std::span(model.prior.terms) : effects, &TermPrior::uses_common_scale);
  return {{"scale", uses_scale ? Json(model.prior.scale) : Json()},
          {"learned", model.prior.is_learned()},
          {"widened", model.prior.widening > 1},
          {"terms", terms}};
}

Json coefficients_json(std::span<const Estimate> estimates) {
  Json coefficients = Json::array();
  for (const Estimate& c : estimates) {
    coefficients.push_back({{"name", c.name},
                            {"mean", c.mean},
                            {"sd", c.sd},
                            {"lower", c.lower},
                            {"upper", c.upper},
                            {"p_positive", c.p_positive}});
  }
  return coefficients;
}

Json left_out_json(const Scores& loo) {
  return {{"elpd", loo.elpd},
          {"elpd_se", loo.elpd_se},
          {"auc", or_null(loo.auc)},
          {"brier", loo.brier},
          {"calibration_slope", or_null(loo.calibration_slope)}};
}

Json errors_json(const Accuracy& errors, const Model& model) {
  return {{"shift", errors.shift},
          {"sd_error", errors.sd_error},
          {"evidence_error", model.log_evidence ? Json(errors.evidence_error) : Json()}};
}

Json check_json(const Training& training) {
  Json json = errors_json(*training.check, training.model);
  json["verdict"] = name_of(training.check->verdict());
  if (training.refined_check)
    json[std::string(name_of(training.model.method))] = errors_json(*training.refined_check, training.model);
  return json;
}

// Null for a model average, and for a model of format 1 or 2 that another method fitted.
Json laplace_json(const Training& training) {
  const Model& model = training.model;
  const std::optional<LaplaceRecord>& own = training.laplace;
  if (!own && (model.method != Method::laplace || model.is_average())) return {};
  Json coefficients = Json::array();
  for (std::size_t j = 0; j < training.coefficients.size(); ++j) {
    const Estimate& estimate = training.coefficients[j];
    coefficients.push_back({{"name", estimate.name},
                            {"mode", own ? own->modes[j] : estimate.mean},
                            {"sd", own ? own->sds[j] : estimate.sd}});
  }
  return {{"log_evidence", or_null(own ? own->log_evidence : model.log_evidence)}, {"coefficients", coefficients}};
}

Json sampling_json(const SamplingSummary& sampling) {
  if (sampling.chains) {
    return {{"ess", sampling.ess},
            {"r_hat", sampling.chains->r_hat},
            {"divergences", sampling.chains->divergences},
            {"log_evidence_se", sampling.log_evidence_se}};
  }
  return {{"ess", sampling.ess},
          {"pareto_k", sampling.pareto_k},
          {"log_evidence_se", sampling.log_evidence_se},
          {"tempered", sampling.tempered}};
}

}  // namespace

std::string training_json(const Training& training, const Notes& notes, const Evaluation* batch) {
  const Model& model = training.model;
  const Totals totals = model.training.totals();
  Json json{{"target", model.response.target},
            {"positive", model.response.positive},
            {"events", count_json(totals.events)},
            {"trials", count_json(totals.trials)},
            {"rows", {{"read", totals.rows_read}, {"used", totals.rows_used}}},
            {"method", name_of(model.method)},
            {"iterations", training.iterations},
            {"prior", prior_json(model)},
            {"level", training.level},
            {"coefficients", coefficients_json(training.coefficients)},
            {"laplace", laplace_json(training)},
            {"log_likelihood", training.log_likelihood},
            {"log_evidence", or_null(model.log_evidence)},
            {"log_bf", or_null(training.log_bayes_factor)},
            {"loo", training.left_out ? left_out_json(*training.left_out) : Json()},
            {"check", training.check ? check_json(training) : Json()},
            {"sampling", training.sampling ? sampling_json(*training.sampling) : Json()},
            {"notes", notes_json(notes)}};
  json["family"] = name_of(model.response.family);
  json["link"] = model.response.link->link_name();
  if (model.response.strata) json["strata"] = {{"column", *model.response.strata}, {"used", totals.strata}};
  if (model.response.has_classes()) {
    json["positive"] = json["events"] = nullptr;
    const std::vector<double> trials = model.training.class_trials();
    for (std::size_t k = 0; k < trials.size(); ++k)
      json["classes"].push_back({{"name", model.response.classes[k]}, {"trials", count_json(trials[k])}});
  }
  if (!model.record) json["iterations"] = json["log_likelihood"] = nullptr;
  if (!model.encoding.groups.empty()) {
    json["groups"] = groups_json(model, training.spreads);
    json["loo_groups"] = training.new_levels ? left_out_json(training.new_levels->scores) : Json();
    if (training.new_levels)
      json["loo_groups"]["group"] = group_name(model.encoding, model.encoding.groups[training.new_levels->term]);
  }
  if (batch) {
    json["batch"] = {{"number", model.training.batches.size()},
                     {"rows", batch->totals.rows_used},
                     {"events", count_json(batch->totals.events)},
                     {"expected_events", batch->expected_events},
                     {"log_loss", batch->log_loss()}};
    if (model.response.has_classes()) json["batch"]["events"] = json["batch"]["expected_events"] = nullptr;
    json["forgotten"] = model.training.has_forgotten();
  }
  return json_text(json);
}

}  // namespace bayeslogit
