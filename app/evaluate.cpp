#include "bayeslogit/analysis/services/evaluate.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "common_flags.hpp"

namespace bayeslogit::app {
namespace {

void run_evaluate(const Arguments& arguments, Console& console) {
  if (arguments.operands().empty())
    fail(Fault::usage,
         "evaluate needs rows with their outcomes: bayeslogit evaluate test.csv, or - for standard input.");
  const Predictive method = predictive_method(arguments);
  const double level = interval_level(arguments);
  const std::optional<double> threshold =
      arguments.number("threshold", {1e-300, 1 - 1e-12, "a probability between 0 and 1, such as 0.3"});
  const Context context = make_context(arguments, console);
  const Model model = open_model(arguments.text("model").value_or(default_model_path), console);
  NewDataRules rules = new_data_rules(arguments, model);
  rules.subset = arguments.text("subset");
  rules.subset_columns.clear();
  const Evaluation evaluation =
      evaluate(model, new_data_source(arguments, model), rules, method, console.notes, context, threshold);
  console.show_notes();
  Console::print(result_text(describe_evaluation(model, evaluation, level), arguments, console));
}

}  // namespace

Command evaluate_command() {
  return {"evaluate",
          "DATA...",
          "Show how well the model's probabilities match labelled rows.",
          {{"Evaluation",
            {{"model", 'm', "FILE", "the model (bayeslogit-model.json)"},
             predictive_flag(),
             {"threshold", 0, "P", "also judge the rule that calls a row an event where p >= P"},
             {"subset", 0, "CONDITION", "score only the rows where it is true, as in 'age >= 18'"},
             new_levels_flag(),
             {"missing", 0, "drop|error|impute", "error stops at a missing value (as in training)"},
             {"json", 0, "", "print the results as JSON"},
             memory_flag()}},
           reading_flags(),
           general_flags()},
          "  bayeslogit evaluate test.csv\n"
          "  bayeslogit evaluate test.csv -m pima.json --json\n",
          run_evaluate};
}

}  // namespace bayeslogit::app
