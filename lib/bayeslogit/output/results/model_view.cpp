// The facts about a model that templates put into words.
#include <fmt/format.h>

#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/studies/pooling.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

View survey_view(const StudyDesign& study, const DesignRecord& design) {
  return {{"sampling_weights", study.sampling_weights},
          {"cluster", study.cluster},
          {"clusters", design.clusters},
          {"design_strata", study.strata},
          {"strata_count", design.strata},
          {"degrees", design.degrees_of_freedom()}};
}

// "Low (567) < Medium (446) < High (668)"
std::string class_list(const Model& model) {
  const bool is_ordinal = model.response.is_ordered();
  std::vector<std::string> items;
  for (const double trials : model.training.class_trials())
    items.push_back(fmt::format("{} ({}{})", shortened(model.response.classes[items.size()], 24), with_commas(trials),
                                items.empty() && !is_ordinal ? ", the reference" : ""));
  return joined(items, is_ordinal ? " < " : ", ");
}

}  // namespace

View outcome_view(const Response& response) {
  return {{"target", response.target},
          {"positive", response.positive},
          {"trials_column", response.trials},
          {"counted", response.trials || response.without_sampling_weights().weights},
          {"strata", response.strata},
          {"family", name_of(response.family)},
          {"binary", response.is_binary()},
          {"matched", response.is_matched()},
          {"classes", response.has_classes()},
          {"ordinal", response.is_ordered()},
          {"cumulative", response.likelihood().is_cumulative()},
          {"multinomial", response.has_weights_by_class()},
          {"link", response.link->link_name()},
          {"logit", response.link == &logit_likelihood()},
          {"ratio_name", response.ratio_name()}};
}

View model_view(const Model& model) {
  const StudyDesign& study = model.response.study;
  View view = outcome_view(model.response);
  view.set({{"totals", totals_view(model.training.totals())},
            {"class_list", model.response.has_classes() ? class_list(model) : ""},
            {"batches", model.training.is_updated() ? model.training.batches.size() : View()},
            {"forgotten", model.training.has_forgotten()},
            {"flat", model.prior.is_flat()},
            {"learned", model.prior.is_learned()},
            {"average", model.is_average()},
            {"grouped", !model.encoding.groups.empty()},
            {"survey", study.is_survey() ? survey_view(study, *model.record->design) : View()}});
  if (const auto& pooling = model.posterior.pooling)
    view.set("pooling", {{"tables", pooling->count}, {"own", !study.imputations}});
  return view;
}

View totals_view(const Totals& totals) {
  return {{"rows", totals.rows_used}, {"trials", totals.trials}, {"events", totals.events}, {"sets", totals.strata}};
}

View accuracy_view(const Accuracy& check, const Accuracy& limits) {
  return {{"verdict", name_of(check.verdict())},
          {"faults", check.faults(limits)},
          {"measured", std::isfinite(check.shift + check.sd_error + check.evidence_error)},
          {"shift", std::max(check.shift, 0.01)},
          {"sd_error", std::max(100 * check.sd_error, 1.0)},
          {"evidence_error", std::max(check.evidence_error, 0.01)}};
}

std::string summary_text(const std::string& name, const Result& result, const Model& model, View more) {
  const auto as_view = []<class T>(const T& value) {
    if constexpr (std::is_constructible_v<View, T>) return View(value);
    return View();
  };
  for (const auto& [key, content] : result.entries) {
    if (const auto* value = std::get_if<ResultValue>(&content)) more.set(key, std::visit(as_view, value->data));
  }
  more.set({{"model", model_view(model)}, {"prior_lines", joined(prior_clauses(model), ";\n       ")}});
  return fill_template(Medium::terminal, name, std::move(more));
}

}  // namespace bayeslogit
