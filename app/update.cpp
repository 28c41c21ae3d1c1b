#include "bayeslogit/analysis/services/update.hpp"

#include <filesystem>

#include "bayeslogit/analysis/model/model_file.hpp"
#include "bayeslogit/analysis/model/model_lock.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "common_flags.hpp"

namespace bayeslogit::app {

Command update_command();

namespace {

UpdateOptions update_options(const Arguments& arguments) {
  if (arguments.operands().empty())
    fail(Fault::usage, "update needs new rows: bayeslogit update today.csv, or - for standard input.");
  UpdateOptions options;
  options.forget = arguments.number("forget", {0, 1, "a share from 0 to 1"}).value_or(0);
  options.allow_repeat = arguments.has("allow-repeat");
  if (const auto method = arguments.choice("method", method_choices)) options.method = static_cast<Method>(*method);
  options.checks = !arguments.has("no-checks");
  options.level = interval_level(arguments);
  options.flags = flags_of_fit(update_command(), arguments);
  return options;
}

void run_update(const Arguments& arguments, Console& console) {
  UpdateOptions options = update_options(arguments);
  const Context context = make_context(arguments, console);
  const std::string source = arguments.text("model").value_or(default_model_path);
  std::error_code ignored;
  if (!arguments.has("output") && !(std::filesystem::is_regular_file(source, ignored) && is_replaceable(source))) {
    load_model(source);
    fail(Fault::usage, "the model does not come from a file that can be rewritten. Say where to save it with -o.");
  }
  require_not_an_input(arguments.text("output").value_or(source), arguments.operands());
  const std::string path = arguments.has("output") ? model_destination(arguments, source) : source;
  options.destination = path;
  std::optional<ModelLock> lock;
  if (std::filesystem::equivalent(source, path, ignored)) {
    require_writable(path);
    lock.emplace(path, [&] {
      console.notes.push_back(fmt::format("waiting for another update of {} to finish.", printable(path)));
      console.show_notes();
    });
  }
  Model model = load_model(source);
  options.data = new_data_source(arguments, model);
  options.rules = new_data_rules(arguments, model);
  const Update updated = update(std::move(model), options, console.notes, context);
  const Training& training = updated.training;
  if (lock) lock->require_unchanged();
  console.show_notes();
  const Display display = display_of(arguments, true);
  const std::string results = result_text(describe_update(updated, display), arguments, console);
  const std::string saved = display.summary ? saved_line(path, training.model) : "";

  // Whatever can fail comes before the model is replaced, so that a retry never counts the batch twice.
  save_model(training.model, path, [&] {
    Console::print_if_read(results);
    if (lock) lock->require_unchanged();
  });
  Console::confirm(saved);
}

}  // namespace

Command update_command() {
  return {"update",
          "DATA...",
          "Carry the posterior on to new rows. They are scored first, and new levels join the model.",
          {{"Updating",
            {{"model", 'm', "FILE", "the model, which is rewritten (bayeslogit-model.json)"},
             {"forget", 0, "F", "first give up this share, 0 to 1, of what the earlier rows said (0)"},
             {"allow-repeat", 0, "", "accept rows that the model has already learned from"},
             {"method", 0, "laplace|corrected|ep|sample|auto", "how to learn from the rows (as in training)"},
             {"missing", 0, "drop|error|impute", "error stops at a missing value (as in training)"},
             {"no-checks", 0, "", "skip the accuracy check and leave-one-out"},
             memory_flag()}},
           model_output_flags("save the new model there, and leave the old one"),
           reading_flags(),
           general_flags()},
          "  bayeslogit update tuesday.csv\n"
          "  bayeslogit update tuesday.csv -m monday.json -o tuesday.json --forget 0.1\n",
          run_update};
}

}  // namespace bayeslogit::app
