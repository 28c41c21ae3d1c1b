// effects and risks.
#include "bayeslogit/analysis/services/effects.hpp"

#include <algorithm>
#include <filesystem>

#include "bayeslogit/commands/call.hpp"
#include "bayeslogit/commands/plot.hpp"
#include "bayeslogit/output/figures/plots.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

TypedQuestion typed_question(const Call& call, const Model& model) {
  const Spec& spec = call.spec;
  TypedQuestion question;
  question.moves = call.inputs.operands;
  question.at = spec.list("at");
  question.by = spec.list("by");
  question.scale = spec.choice<Scale>("scale").value_or(Scale::difference);
  question.above = spec.number("above");
  question.options = {.level = call.level(), .seed = call.seed(), .population = spec.has("population")};
  question.weights = spec.text("weights");
  if (!call.terminal && spec.text("over") == "-") {
    question.over = call.new_rows(model);
    return question;
  }
  question.training = call.training_rows(model);
  if (spec.has("over"))
    question.over = DataSource{input_tables(spec.list("over")), call.reading_for(model, false), call.memory()};
  return question;
}

}  // namespace

Answer run_effects(Call& call) {
  for (const std::string& operand : call.inputs.operands) {
    std::error_code ignored;
    if (call.terminal && operand.ends_with(".json") && std::filesystem::exists(operand, ignored))
      fail(Fault::usage, "effects takes columns. Name the model with -m {}.", printable(operand));
  }
  const Plot plot(call);
  const std::shared_ptr<const Model> opened = call.open_model();
  const Model& model = *opened;
  const TypedQuestion question = typed_question(call, model);
  const Effects found = effects(call.model_names().front(), model, question, call.notes, call.context);
  if (plot) plot.save(effects_svg({model, plot.labels(model), call.level()}, found, question.scale, plot.title));
  // The printed table has these beside the differences that they are about.
  if (call.terminal && call.display().summary && !found.differences.empty())
    std::erase_if(call.notes, [&](const Message& note) { return std::ranges::count(found.cautions, note.text()) > 0; });
  return {describe_effects(model, question, found, call.display())};
}

Answer run_risks(Call& call) {
  const Plot plot(call);
  const std::shared_ptr<const Model> opened = call.open_model();
  const Model& model = *opened;
  const TypedQuestion question = typed_question(call, model);
  const AverageRisks found = risks(call.model_names().front(), model, question, call.notes, call.context);
  if (plot) plot.save(risks_svg({model, plot.labels(model), call.level()}, found, plot.title));
  return {describe_risks(model, question, found)};
}

}  // namespace bayeslogit
