#include <algorithm>
#include <filesystem>

#include "bayeslogit/analysis/predict/scoring_model.hpp"
#include "bayeslogit/analysis/services/evaluate.hpp"
#include "bayeslogit/commands/plot.hpp"
#include "bayeslogit/output/figures/plots.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// Each model reads the rows in its own way.
void require_readable_twice(const Call& call) {
  for (const std::string& file : call.files) {
    std::error_code ignored;
    if (!call.inputs.frame && (file == "-" || std::filesystem::is_other(file, ignored)))
      fail(Fault::usage,
           "a comparison reads the rows once for each model, which a pipe does not allow. Save them to a file.");
  }
}

NewDataRules scoring_rules(const Call& call, const Model& model) {
  NewDataRules rules = call.new_data_rules(model);
  rules.subset = call.spec.text("subset");
  rules.subset_columns.clear();
  rules.only_scores = true;
  return rules;
}

Evaluation evaluate_model(const Call& call, const Model& model) {
  Notes& notes = call.notes;
  const DataSource source = call.new_rows(model);
  const NewDataRules rules = scoring_rules(call, model);
  const Predictive method = *call.spec.choice<Predictive>("predictive");
  const std::optional<double> threshold = call.spec.number("threshold");
  require_predictive(model, method);
  if (threshold) require_binary(model, message("{}", Option{"threshold"}));
  if (model.training.subset && !call.spec.has("subset")) {
    notes.push_back(
        message("the model was trained on the rows where {}, and every row is scored here. {} chooses among them.",
                quote(model.training.subset->text), Option{"subset"}));
  }
  const Dataset data = read_new_data(source, model.response, model.encoding, rules, notes, call.context);
  Evaluation evaluation = score_predictions(model, data, method, call.context, threshold);
  if (const auto unseen = describe_new_levels(model.encoding, data.encoding); !unseen.empty()) {
    notes.push_back(message("levels that training did not see {}: {}.",
                            model.prior.is_flat() ? "have no prediction under a flat prior, so their rows are left out"
                                                  : "are scored from the prior",
                            listed(unseen)));
  }
  if (model.response.study.is_survey())
    notes.emplace_back(
        "the scores use any sampling weights, but their standard errors suppose a simple random sample.");
  note_far_values(model.encoding, data.encoding, notes);
  evaluation.totals.outcome_hash = data.totals.outcome_hash;
  if (evaluation.totals.rows_used == 0) fail(Fault::data, "no row has a prediction.");
  if (std::ranges::any_of(data.file_fingerprints, [&](std::uint64_t hash) { return model.training.has_seen(hash); })) {
    notes.emplace_back(
        "the model has learned from these rows, so the scores flatter it. Use rows that it has not seen, or train's "
        "leave-one-out figures.");
  }
  return evaluation;
}

// Adds the columns of the option `score`, on the rows that are scored for the model.
void add_given_scores(const Call& call, const Model& model, std::vector<NamedEvaluation>& rivals) {
  const std::vector<std::string> columns = call.spec.list("score");
  NewDataRules rules = scoring_rules(call, model);
  for (const std::string& name : columns) {
    if (std::ranges::count(model.encoding.columns, name, &InputColumn::name) == 0)
      rules.dividing_columns.push_back({name, ColumnType::number});
  }
  Notes told_already;
  const Dataset data =
      read_new_data(call.new_rows(model), model.response, model.encoding, rules, told_already, call.context);
  for (const std::string& name : columns) {
    Evaluation evaluation = score_column(data, name, call.spec.number("threshold"), call.notes);
    rivals.push_back({name, std::move(evaluation)});
  }
}

void require_same_rows(std::span<const NamedEvaluation> rivals) {
  const Totals& first = rivals.front().evaluation.totals;
  for (const auto& [name, evaluation] : rivals) {
    const Totals& own = evaluation.totals;
    if (own.rows_used == first.rows_used && own.outcome_hash == first.outcome_hash) continue;
    fail(Fault::data,
         "{} and {} cannot be compared, since they score {}. They must model the same outcome. If some rows lack a "
         "column that one of them needs, leave those out for all, as in {} '!is.na(x)'.",
         printable(rivals.front().name), printable(name),
         own.rows_used == first.rows_used
             ? "different rows or outcomes"
             : fmt::format("{} and {} rows", with_commas(first.rows_used), with_commas(own.rows_used)),
         Option{"subset"});
  }
}

}  // namespace

Answer run_evaluate(Call& call) {
  call.rows();  // its absence is the first thing to say
  const Plot plot(call);
  const std::vector<std::string>& names = call.model_names();
  const std::vector<std::string> columns = call.spec.list("score");
  if (names.size() + columns.size() > 1) require_readable_twice(call);
  std::shared_ptr<const Model> first;
  std::vector<NamedEvaluation> rivals;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto earlier = std::ssize(call.notes);
    const std::shared_ptr<const Model> model = call.open_model(i);
    if (i == 0) first = model;
    if (plot || !columns.empty()) require_binary(*model, message("{}", Option{plot ? "plot" : "score"}));
    if (model->response.is_binary() != first->response.is_binary())
      fail(Fault::data, "{} and {} model different kinds of outcome, so their scores cannot be compared.",
           printable(names.front()), printable(names[i]));
    Evaluation evaluation = evaluate_model(call, *model);
    rivals.push_back({names[i], std::move(evaluation)});
    for (auto note = call.notes.begin() + earlier; names.size() > 1 && note != call.notes.end(); ++note)
      *note = message("{}: {}", printable(names[i]), *note);
  }
  if (!columns.empty()) add_given_scores(call, *first, rivals);
  require_same_rows(rivals);
  if (plot) plot.save(evaluation_svg(rivals, plot.labels(*first), call.level(), plot.title));
  return {describe_rivals(*first, rivals, call.level())};
}

}  // namespace bayeslogit
