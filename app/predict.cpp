#include "bayeslogit/workflow/predict.hpp"

#include <unistd.h>

#include "bayeslogit/core/fail.hpp"
#include "bayeslogit/store/model_file.hpp"
#include "common_flags.hpp"

namespace bayeslogit::app {
namespace {

void run(const Arguments& arguments, Console& console) {
  constexpr std::array<std::string_view, 3> predictives{"exact", "probit", "map"};
  PredictOptions options;
  options.paths = arguments.operands();
  options.reading = read_options(arguments);
  options.keep = arguments.list("keep");
  options.predictive = static_cast<Predictive>(arguments.choice("predictive", predictives).value_or(0));
  options.level = interval_level(arguments);
  options.threshold = arguments.number("threshold", {0, 1, "a probability from 0 to 1"});
  options.guards = {.spreadsheet = !arguments.has("raw-text"), .terminal = Console::output_is_terminal()};
  require_usable_input(options.paths);
  const Context context = make_context(arguments, console, !Console::output_is_terminal());
  const Model model = load_model(arguments.text("model").value_or(default_model_path));
  if (!arguments.has("na")) options.reading.missing_tokens = model.training.reading.missing_tokens;
  if (options.paths.empty()) {
    options.paths.emplace_back("-");
    if (isatty(STDIN_FILENO) != 0)
      console.notes.emplace_back("reading CSV from the terminal: type the header, then rows; Ctrl-D ends.");
    console.show_notes();
  }
  predict(model, options, Console::print, console.notes, context);
  console.show_notes();
}

}  // namespace

Command predict_command() {
  return {"predict",
          "[DATA...]",
          "Score rows: CSV in, and CSV out with p,p_lower,p_upper,note. Without DATA, reads standard input.",
          {{"Prediction",
            {{"model", 'm', "FILE", "the model (bayeslogit-model.json)"},
             {"keep", 0, "LIST", "columns to copy to the output; '*' for all", true},
             {"threshold", 0, "P", "add a class column: the event where p is P or more"},
             {"predictive", 0, "NAME",
              "exact (default) averages over the posterior; probit approximates that; map ignores it"},
             {"raw-text", 0, "", "do not put ' before text that a spreadsheet would run"}}},
           reading_flags(),
           general_flags()},
          "  bayeslogit predict new.csv > scored.csv\n"
          "  bayeslogit predict new.csv -m pima.json --keep id --threshold 0.3\n"
          "  tail -n +1 -f events.csv | bayeslogit predict\n",
          run};
}

}  // namespace bayeslogit::app
