// evidence: one model's terms, several models, or a search.
#include "bayeslogit/analysis/services/evidence.hpp"
#include "bayeslogit/analysis/evidence/point_scores.hpp"
#include "bayeslogit/analysis/evidence/term_tests.hpp"
#include "bayeslogit/analysis/options/table.hpp"
#include "bayeslogit/commands/call.hpp"
#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit {
namespace {

Answer test_one_model(const Call& call) {
  Model model = call.load();
  if (model.is_study()) return {describe_term_tests(model, test_terms_in_posterior(model, call.context))};
  require_evidence(call.model_name(), model);
  const Study study = call.study(std::move(model));
  const ModelEvidence evidence = model_evidence(study, call.command_line(), call.notes, call.context);
  return {describe_evidence(study.model, evidence, call.display())};
}

// Rows are numbered as they stand among those used, and outcomes as the modelled classes, both from 0.
Answer score_each_row(Call& call) {
  const Study study = call.study(call.open_model());
  const RefitSummary refitted = summarise_refit(study, call.command_line(), call.notes, call.context);
  Answer answer;
  answer.sheet = ResultTable({{"row", Holds::count}, {"outcome", Holds::count}, {"count", Holds::count}, {"elpd"}});
  for (const PointScore& each : point_scores(study.data, refitted.checks.left_out))
    answer.sheet.add({each.row, each.outcome, each.count, each.elpd});
  return answer;
}

Answer compare_several(const Call& call) {
  const std::vector<std::string>& names = call.model_names();
  const CommandLine command = call.command_line();
  std::vector<Model> models;
  for (std::size_t i = 0; i < names.size(); ++i) {
    require_evidence(names[i], models.emplace_back(call.load(i)));
    require_same_counts(names.front(), models.front().training.totals(), names[i], models.back().training.totals());
  }
  const Response response = models.front().response;
  std::vector<RefitSummary> summaries;
  for (std::size_t i = 0; i < names.size(); ++i)
    summaries.push_back(summarise_refit(call.study(std::move(models[i]), i), command, call.notes, call.context));
  return {describe_comparison(response, compare_models(std::move(summaries), with_method(command)), call.display())};
}

}  // namespace

Answer search_subsets(Call& call);

Answer run_evidence(Call& call) {
  if (call.spec.has("search")) return search_subsets(call);
  for (const auto& [name, values] : call.spec.given()) {
    if (const OptionInfo& option = *find_option("evidence", name); option.group == "Search")
      fail(Fault::usage, "{} goes with {}.", Option{option.name}, Option{"search"});
  }
  if (call.spec.has("pointwise")) return score_each_row(call);
  return call.model_names().size() == 1 ? test_one_model(call) : compare_several(call);
}

}  // namespace bayeslogit
