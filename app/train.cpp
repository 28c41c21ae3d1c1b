#include "bayeslogit/analysis/services/train.hpp"

#include <algorithm>
#include <cstdio>
#include <thread>

#include "bayeslogit/analysis/model/model_file.hpp"
#include "bayeslogit/support/base/control_group.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "common_flags.hpp"
#include "train.hpp"

namespace bayeslogit::app {
namespace {

ModelSpec model_spec(const Arguments& arguments) {
  constexpr std::array<std::string_view, 3> policies{"drop", "error", "impute"};
  const auto missing = static_cast<MissingPolicy>(arguments.choice("missing", policies).value_or(0));
  constexpr std::array<std::string_view, 3> link_names{"logit", "probit", "cloglog"};  // as in all_links()
  const auto family = static_cast<Family>(arguments.choice("family", std::span(family_names).first(3)).value_or(0));
  const BinomialLikelihood* const link = all_links()[arguments.choice("link", link_names).value_or(0)];
  return {.target = arguments.text("target"),
          .positive = arguments.text("positive"),
          .formula = arguments.text("formula"),
          .trials = arguments.text("trials"),
          .weights = arguments.text("weights"),
          .offset = arguments.text("offset"),
          .subset = arguments.text("subset"),
          .ignore = arguments.list("ignore"),
          .categorical = arguments.list("categorical"),
          .references = arguments.list("ref"),
          .missing = missing,
          .family = family,
          .link = link,
          .order = arguments.list("order"),
          .strata = arguments.text("strata")};
}

std::vector<std::string> reproducing_command(const std::vector<std::string>& paths, const Arguments& arguments) {
  std::vector<std::string> words{"bayeslogit", "train"};
  std::ranges::copy(batch_of(paths).files, std::back_inserter(words));
  std::ranges::copy(flags_of_fit(train_command(), arguments), std::back_inserter(words));
  return words;
}

// Member by member: GCC 12 destroys a nested aggregate twice if a later initialiser throws.
TrainOptions train_options(const std::vector<std::string>& paths, const Arguments& arguments) {
  if (paths.empty()) fail(Fault::usage, "train needs data: bayeslogit train data.csv, or - for standard input.");
  require_usable_input(paths);
  TrainOptions options;
  options.data.paths = paths;
  options.data.options = read_options(arguments);
  for (const std::string& name : arguments.list("numeric")) options.data.options.numeric.push_back({name});
  options.data.memory = memory_budget(arguments);
  options.spec = model_spec(arguments);
  options.priors = arguments.each("prior");
  options.learn_prior_scale = case_folded(arguments.text("prior-scale").value_or("")) == "learn";
  if (!options.learn_prior_scale)
    options.prior_scale = arguments.number("prior-scale", {1e-6, 1e6, "a number from 1e-6 to 1e6, or learn"});
  if (const auto method = arguments.choice("method", method_choices)) options.method = static_cast<Method>(*method);
  options.checks = !arguments.has("no-checks");
  options.level = interval_level(arguments);
  options.seed = seed(arguments);
  options.command = reproducing_command(paths, arguments);
  if (const auto output = arguments.text("output")) options.output_flags = {"-o", *output};
  return options;
}

// Ranks on one machine divide its cores, unless --threads says otherwise.
Context rank_context(const Communicator& communicator, const Arguments& arguments, Console& console) {
  Context context = make_context(arguments, console, communicator.rank() == 0);
  if (context.threads == 0 && communicator.local_ranks() > 1) {
    context.threads = std::clamp(
        static_cast<int>(processor_quota().value_or(std::thread::hardware_concurrency()) / communicator.local_ranks()),
        1, context.workers());
  }
  return context;
}

void run_train(const Arguments& arguments, Console& console) {
  train_on_ranks(Communicator::single(), arguments.operands(), arguments, console);
}

}  // namespace

void train_on_ranks(const Communicator& communicator, const std::vector<std::string>& paths, const Arguments& arguments,
                    Console& console) {
  TrainOptions options = train_options(paths, arguments);
  options.data.communicator = &communicator;
  const Context context = rank_context(communicator, arguments, console);
  if (communicator.rank() == 0) require_not_an_input(arguments.text("output").value_or(default_model_path), paths);
  const std::string path = communicator.rank() == 0 ? model_destination(arguments, default_model_path) : "";

  const Training training = train(options, console.notes, context);
  communicator.all(true);  // nothing is saved unless every rank has come this far
  if (communicator.rank() > 0) return;
  console.show_notes();
  const Display display = display_of(arguments, true);
  const std::string results = result_text(describe_training(training, display), arguments, console);
  const Stopwatch saving;
  save_model(training.model, path, [&] { Console::print_if_read(results); });
  if (display.summary) Console::confirm(saved_line(path, training.model));
  if (arguments.has("timings")) {
    const Training::Seconds& seconds = training.seconds;
    const std::string line = fmt::format("timings: read {:.3f} s, fit {:.3f} s, checks {:.3f} s, save {:.3f} s\n",
                                         seconds.read, seconds.fit, seconds.checks, saving.seconds());
    static_cast<void>(std::fputs(line.c_str(), stderr));
  }
}

Command train_command() {
  FlagGroup output = model_output_flags("where to save the model (bayeslogit-model.json)");
  output.flags.push_back({"timings", 0, "", "show the time of each stage on standard error"});
  return {
      "train",
      "DATA...",
      "Fit a model to a table, print a summary and save the model.",
      {{"Outcome",
        {{"target", 't', "COLUMN", "the outcome (found by its name, or by having two values)"},
         {"positive", 0, "VALUE", "the value that is the event, or a list of such values"},
         {"trials", 0, "COLUMN", "trials in each row; the target then counts events, or gives their share"},
         {"weights", 0, "COLUMN", "how many times each row counts"},
         {"offset", 0, "COLUMN", "added to the log-odds"},
         {"family", 0, "binomial|ordinal|multinomial", "two values (default), ordered grades, or unordered classes"},
         {"order", 0, "LIST", "the grades from the lowest to the highest; words need it", true},
         {"link", 0, "logit|probit|cloglog", "from the linear predictor to a probability (logit)"},
         {"strata", 0, "COLUMNS", "the matched set of each row, for conditional logistic regression"}}},
       {"Predictors (every other column unless you say)",
        {{"formula", 'f', "TEXT", "'y ~ . - a + b*c + log(x + 1) + I(x/z) + x^2 + spline(x) + factor(g) + (1|g)'"},
         {"ignore", 0, "LIST", "columns to leave out", true},
         {"categorical", 0, "LIST", "columns whose numbers are levels", true},
         {"numeric", 0, "LIST", "columns whose dates, leading zeros or limits such as <0.01 are numbers", true},
         {"subset", 0, "CONDITION", "use only the rows where it is true, as in 'age >= 18'"},
         {"ref", 0, "COLUMN=LEVEL", "the reference level, or a multinomial target's reference class (the first)", true},
         {"missing", 0, "drop|error|impute", "what to do with a row that lacks a value (drop)"}}},
       {"Prior and method",
        {{"prior-scale", 0, "S",
          "prior sd of a log odds ratio, per 2 sd or between levels, or learn (1.5, or wider if the data call for it)"},
         {"prior", 0, "[TERM=]SPEC",
          "normal(m,sd), or(low,high), t(df), learn or flat; sd(g)=exponential(rate), halfnormal(sd) or fixed(sd); "
          "may repeat",
          true},
         {"method", 0, "laplace|corrected|ep|sample|auto",
          "from the quickest to the exact; auto takes the first that is accurate (laplace if its check is good, else "
          "auto)"},
         {"seed", 0, "N", "for sampling (1)"},
         {"no-checks", 0, "", "skip the accuracy check and leave-one-out, and so keep to plain Laplace"},
         memory_flag()}},
       output,
       reading_flags(),
       general_flags()},
      "  bayeslogit train penguins.csv\n"
      "  bayeslogit train birthwt.csv -t low --ignore bwt --categorical race\n"
      "  bayeslogit train birthwt.csv -f 'low ~ age*log(lwt) + smoke' --prior 'smoke=or(1.2,3.5)'\n"
      "  bayeslogit train cbpp.csv --trials size -f 'incidence ~ factor(period) + (1|herd)'\n"
      "  bayeslogit train housing.csv -t Sat --weights Freq --family ordinal --order Low,Medium,High\n"
      "  bayeslogit train infert.csv -f 'case ~ spontaneous + induced' --strata stratum\n"
      "  bayeslogit train pima.csv --method sample --json -o pima.json\n",
      run_train};
}

}  // namespace bayeslogit::app
