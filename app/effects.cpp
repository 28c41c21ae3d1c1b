

#include <algorithm>
#include <filesystem>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "question_flags.hpp"

namespace bayeslogit::app {
namespace {

void run_effects(const Arguments& arguments, Console& console) {
  const Context context = make_context(arguments, console);
  const std::string path = arguments.text("model").value_or(default_model_path);
  for (const std::string& operand : arguments.operands()) {
    std::error_code ignored;
    if (operand.ends_with(".json") && std::filesystem::exists(operand, ignored))
      fail(Fault::usage, "effects takes columns. Name the model with -m {}.", printable(operand));
  }
  const Model model = open_model(path, console);
  TypedQuestion question = typed_question(arguments, model);
  constexpr std::array<std::string_view, 3> scales{"difference", "ratio", "odds-ratio"};
  question.scale = static_cast<Scale>(arguments.choice("scale", scales).value_or(0));
  const Effects result = effects(path, model, question, console.notes, context);
  // The table has these beside the differences that they are about.
  if (!arguments.has("json") && !arguments.has("csv") && !result.differences.empty())
    std::erase_if(console.notes,
                  [&](const Message& note) { return std::ranges::count(result.cautions, note.text()) > 0; });
  console.show_notes();
  Console::print(result_text(describe_effects(model, question, result, display_of(arguments)), arguments, console));
}

}  // namespace

Command effects_command() {
  FlagGroup question = question_flags();
  question.flags.push_back(
      {"scale", 0, "difference|ratio|odds-ratio", "how to compare the two average risks (difference)"});
  FlagGroup answer = answer_flags();
  answer.flags.push_back({"all", 0, "", "show every row of a long table"});
  return {"effects",
          "[COLUMN[=STEP|=FROM..TO]...]",
          "Show the average change in probability when a column moves. It moves in every term that holds it: by STEP "
          "(a round number near its sd), from its reference level to each other or to COLUMN=LEVEL, or FROM one value "
          "TO another.",
          {question, answer, study_flags(), reading_flags(), general_flags()},
          "  bayeslogit effects\n"
          "  bayeslogit effects age=10 smoke race=3\n"
          "  bayeslogit effects drug=placebo..active --by sex --scale ratio\n"
          "  bayeslogit effects dist=100 -m wells.json --json\n",
          run_effects};
}

}  // namespace bayeslogit::app
