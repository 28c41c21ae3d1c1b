#include "bayeslogit/services/effects.hpp"

#include <filesystem>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/model/model_file.hpp"
#include "bayeslogit/report/effects_report.hpp"
#include "common_flags.hpp"

namespace bayeslogit::app {
namespace {

void run_effects(const Arguments& arguments, Console& console) {
  const RiskOptions options{
      .level = interval_level(arguments), .seed = seed(arguments), .population = arguments.has("population")};
  const Context context = make_context(arguments, console);
  const std::string path = arguments.text("model").value_or(default_model_path);
  for (const std::string& operand : arguments.operands()) {
    std::error_code ignored;
    if (operand.ends_with(".json") && std::filesystem::exists(operand, ignored))
      fail(Fault::usage, "effects takes columns. Name the model with -m {}.", printable(operand));
  }
  Model model = load_model(path);
  const std::vector<Move> moves = parse_moves(model.encoding, arguments.operands());
  const Study study = open_study(path, std::move(model), arguments, context);
  const Effects result = effects(study, moves, options, console.notes, context);
  console.show_notes();
  Console::print(arguments.has("json") ? effects_json(study.model, result, options.level, console.notes)
                                       : effects_summary(study.model, result, options.level, arguments.has("all")));
}

}  // namespace

Command effects_command() {
  return {"effects",
          "[COLUMN[=STEP]...]",
          "Show the average change in probability when a column moves. It moves in every term that holds it: by STEP "
          "(a round number near its sd), or from its reference level to each other or to COLUMN=LEVEL.",
          {{"Effects",
            {{"model", 'm', "FILE", "the model (bayeslogit-model.json)"},
             {"population", 0, "", "average over new groups, where otherwise each row keeps its own"},
             {"seed", 0, "N", "for the draws from the posterior (1)"},
             {"all", 0, "", "show every row of a long table"},
             {"json", 0, "", "print JSON, as probabilities and at full precision"}}},
           study_flags(),
           reading_flags(),
           general_flags()},
          "  bayeslogit effects\n"
          "  bayeslogit effects age=10 smoke race=3\n"
          "  bayeslogit effects dist=100 -m wells.json --json\n",
          run_effects};
}

}  // namespace bayeslogit::app
