#include "bayeslogit/analysis/services/predict.hpp"

#include <unistd.h>

#include <random>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "common_flags.hpp"

namespace bayeslogit::app {
namespace {

void run_predict(const Arguments& arguments, Console& console) {
  PredictOptions options;
  options.paths = arguments.operands();

  options.keep = arguments.list("keep");
  options.refuses_new_levels = refuses_new_levels(arguments);
  options.notes_bad_rows = arguments.choice("bad-rows", std::array<std::string_view, 2>{"error", "note"}) == 1U;
  options.population = arguments.has("population");
  options.predictive = predictive_method(arguments);
  options.draws = static_cast<Index>(arguments.whole("draws", 1, 10'000).value_or(0));
  options.seed = arguments.has("seed") || options.draws == 0 ? seed(arguments) : std::random_device()();
  options.level = interval_level(arguments);
  options.threshold = arguments.number("threshold", {0, 1, "a probability from 0 to 1"});
  options.guards = {.spreadsheet = !arguments.has("raw-text"), .terminal = Console::output_is_terminal()};
  require_usable_input(options.paths);
  require_not_an_input("-", options.paths.empty() ? std::vector<std::string>{"-"} : options.paths);
  const Context context = make_context(arguments, console, !Console::output_is_terminal());
  const Model model = open_model(arguments.text("model").value_or(default_model_path), console);
  options.reading = read_options(arguments, model.training.reading.for_new_rows());
  if (options.draws > 0 && !arguments.has("seed")) {
    console.notes.push_back(fmt::format("these draws can be repeated with --seed {}.", options.seed));
    console.show_notes();
  }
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
             predictive_flag(),
             new_levels_flag(),
             {"bad-rows", 0, "error|note",
              "a row that cannot be read is an error (default), or gets a note and no prediction"},
             {"population", 0, "", "score every row as one of a new group; needs no grouping column"},
             {"draws", 0, "N", "add draw_1...: p under N draws of the weights, each shared by all rows"},
             {"seed", 0, "N", "for --draws (a fresh one, which a note gives)"},
             {"raw-text", 0, "", "do not put ' before text that a spreadsheet would run"}}},
           reading_flags(),
           general_flags()},
          "  bayeslogit predict new.csv > scored.csv\n"
          "  bayeslogit predict new.csv -m pima.json --keep id --threshold 0.3\n"
          "  tail -n +1 -f events.csv | bayeslogit predict\n",
          run_predict};
}

}  // namespace bayeslogit::app
