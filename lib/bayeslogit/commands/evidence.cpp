// evidence: one model's terms, several models, or a search.
#include "bayeslogit/commands/evidence.hpp"

#include "bayeslogit/analysis/evidence/point_scores.hpp"
#include "bayeslogit/analysis/evidence/term_tests.hpp"
#include "bayeslogit/analysis/options/table.hpp"
#include "bayeslogit/analysis/services/search.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

Answer test_one_model(const Call& call) {
  Model model = call.load();
  if (model.is_study()) return {describe_term_tests(model, test_terms_in_posterior(model, call.context))};
  require_evidence(call.model_names().front(), model);
  const Study study = call.study(std::move(model));
  const ModelEvidence evidence = model_evidence(study, evidence_options(call), call.notes, call.context);
  return {describe_evidence(study.model, evidence, call.display())};
}

// Rows are numbered as they stand among those used, and outcomes as the modelled classes, both from 0.
Answer score_each_row(const Call& call) {
  const Study study = call.study(*call.open_model());
  const RefitSummary refitted = summarise_refit(study, evidence_options(call), call.notes, call.context);
  Answer answer;
  answer.sheet = ResultTable({{"row", Holds::count}, {"outcome", Holds::count}, {"count", Holds::count}, {"elpd"}});
  for (const PointScore& each : point_scores(study.data, refitted.checks.left_out))
    answer.sheet.add({each.row, each.outcome, each.count, each.elpd});
  return answer;
}

Answer compare_several(const Call& call) {
  const std::vector<std::string>& names = call.model_names();
  const EvidenceOptions options = evidence_options(call);
  std::vector<Model> models;
  for (std::size_t i = 0; i < names.size(); ++i) {
    require_evidence(names[i], models.emplace_back(call.load(i)));
    require_same_counts(names.front(), models.front().training.totals(), names[i], models.back().training.totals());
  }
  const Response response = models.front().response;
  std::vector<RefitSummary> summaries;
  for (std::size_t i = 0; i < names.size(); ++i)
    summaries.push_back(summarise_refit(call.study(std::move(models[i]), i), options, call.notes, call.context));
  return {describe_comparison(response, compare_models(std::move(summaries), with_method(options.command)),
                              call.display())};
}

SearchRequest search_request(const Call& call) {
  const Spec& spec = call.spec;
  if (call.model_names().size() > 1)
    fail(Fault::usage, "{} takes one model. Name the one that has all the candidate terms.", Option{"search"});
  if (spec.has("refit") || spec.has("all")) {
    fail(Fault::usage, "{} and {} do not go with {}, which has {} and {}.", Option{"refit"}, Option{"all"},
         Option{"search"}, Option{"effort"}, Option{"top"});
  }
  SearchRequest request;
  request.model_prior = *spec.choice<ModelPrior>("model-prior");
  request.always = spec.list("always");
  request.method = spec.choice<Method>("method");
  request.seed = call.seed();
  request.effort = *spec.number("effort");
  request.average = spec.has("output") || spec.has("average");
  request.command = evidence_options(call).command;
  return request;
}

Answer search_subsets(Call& call) {
  const SearchRequest request = search_request(call);
  const std::optional<std::string> path = call.output();
  if (path) require_not_an_input(*path, call.model_names());
  if (path) call.prepare_to_save(*path, call.files);
  Model model = call.load();
  require_searchable(call.model_names().front(), model);
  const Study study = call.study(std::move(model));
  if (path) require_not_an_input(*path, study.data.table.files);
  SearchOutcome outcome = search(study, request, call.notes, call.context);

  const bool has_summary = call.terminal && call.display(path.has_value()).summary;
  Answer answer{
      describe_search(study.model, outcome, call.spec.whole("top").value_or(call.spec.has("json") ? 100 : 10))};
  if (outcome.average) answer.model = std::make_shared<Model>(std::move(*outcome.average));
  if (call.terminal && !has_summary) answer.summary.clear();
  if (has_summary && !path) answer.summary += "\nAdd -o FILE to save the model average.\n";
  if (path) call.save(answer, *path);
  if (has_summary && path)
    call.terminal->confirm(fmt::format("\nSaved {0}. Next: bayeslogit predict -m {0} DATA\n", printable(*path)));
  return answer;
}

}  // namespace

EvidenceOptions evidence_options(const Call& call) {
  EvidenceOptions options{call.spec.choice<Method>("method"), call.seed(), call.spec.has("refit")};
  options.command = {call.spec, call.model_names()};
  return options;
}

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
