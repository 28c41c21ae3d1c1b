#include <algorithm>
#include <filesystem>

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
  return rules;
}

}  // namespace

Answer run_evaluate(Call& call) {
  call.rows();  // its absence is the first thing to say
  const Plot plot(call);
  const std::vector<std::string>& names = call.model_names();
  const std::vector<std::string> columns = call.spec.list("score");
  const std::optional<double> threshold = call.spec.number("threshold");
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
    Evaluation evaluation = evaluate(*model, call.new_rows(*model), scoring_rules(call, *model),
                                     *call.spec.choice<Predictive>("predictive"), call.notes, call.context, threshold);
    rivals.push_back({names[i], std::move(evaluation)});
    for (auto note = call.notes.begin() + earlier; names.size() > 1 && note != call.notes.end(); ++note)
      *note = message("{}: {}", printable(names[i]), *note);
  }
  if (!columns.empty()) {
    std::vector<NamedEvaluation> scores = evaluate_columns(*first, call.new_rows(*first), scoring_rules(call, *first),
                                                           columns, threshold, call.notes, call.context);
    std::ranges::move(scores, std::back_inserter(rivals));
  }
  require_same_rows(rivals);
  if (plot) plot.save(evaluation_svg(rivals, plot.labels(*first), call.level(), plot.title));
  return {describe_rivals(*first, rivals, call.level())};
}

}  // namespace bayeslogit
