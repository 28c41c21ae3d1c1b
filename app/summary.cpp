#include "bayeslogit/analysis/services/summary.hpp"

#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "common_flags.hpp"

namespace bayeslogit::app {
namespace {

Result summary_of(Model model, const Arguments& arguments, const Context& context) {
  const double level = interval_level(arguments);
  if (const auto group = arguments.text("levels")) {
    const std::size_t term = find_group(model, *group);
    return describe_levels(model, term, estimate_levels(model, term, level, context));
  }
  if (const auto count = arguments.whole("draws", 1, 100'000))
    return describe_draws(draw_coefficients(model, static_cast<Index>(*count), seed(arguments)));
  return describe_training(recall_training(std::move(model), level, context), display_of(arguments));
}

void run_summary(const Arguments& arguments, Console& console) {
  const std::vector<std::string> paths = model_paths(arguments);
  if (paths.size() > 1) fail(Fault::usage, "summary takes one model. To compare several, use `bayeslogit evidence`.");
  const std::array forms{"json", "csv", "levels", "draws"};
  if (std::ranges::count_if(forms, [&](const char* flag) { return arguments.has(flag); }) > 1)
    fail(Fault::usage, "give only one of --json, --csv, --levels and --draws. The last three all write CSV.");
  Model model = open_model(paths.front(), console);
  console.show_notes();
  Console::print(
      result_text(summary_of(std::move(model), arguments, make_context(arguments, console)), arguments, console));
}

}  // namespace

Command summary_command() {
  return {"summary",
          "[MODEL]",
          "Show again what train printed, or write a model's estimates as CSV. It needs no data.",
          {{"Summary",
            {{"model", 'm', "FILE", "the model (bayeslogit-model.json)"},
             {"log-odds", 0, "", "show the weights, not odds ratios"},
             {"all", 0, "", "show every coefficient of a long table"},
             {"json", 0, "", "print the results as JSON"},
             {"csv", 0, "", "write a row for each coefficient"},
             {"levels", 0, "GROUP", "write a row for each level of a group term, with its effects"},
             {"draws", 0, "N", "write N draws of the coefficients"},
             {"seed", 0, "N", "for --draws (1)"},
             {"raw-text", 0, "", "do not put ' before text that a spreadsheet would run"}}},
           general_flags()},
          "  bayeslogit summary\n"
          "  bayeslogit summary pima.json --csv > coefficients.csv\n"
          "  bayeslogit summary --levels herd > herds.csv\n",
          run_summary};
}

}  // namespace bayeslogit::app
