#include "search.hpp"

#include <algorithm>

#include "bayeslogit/analysis/model/model_file.hpp"
#include "bayeslogit/analysis/services/evidence.hpp"
#include "bayeslogit/analysis/services/search.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "common_flags.hpp"

namespace bayeslogit::app {
namespace {

SearchRequest search_request(const Arguments& arguments) {
  SearchRequest request;
  request.model_prior = static_cast<ModelPrior>(arguments.choice("model-prior", model_prior_names).value_or(0));
  request.always = arguments.list("always");
  if (const auto method = arguments.choice("method", method_choices)) request.method = static_cast<Method>(*method);
  request.seed = seed(arguments);
  request.effort = arguments.number("effort", {1e-3, 1e6, "a number from 0.001 to 1e6"}).value_or(1);
  request.average = arguments.has("output");
  request.command = evidence_words(arguments);
  return request;
}

}  // namespace

std::vector<std::string> evidence_words(const Arguments& arguments) {
  std::vector<std::string> words{"bayeslogit", "evidence"};
  std::ranges::copy(model_paths(arguments), std::back_inserter(words));
  std::ranges::copy(flags_of_fit(evidence_command(), arguments), std::back_inserter(words));
  if (const auto output = arguments.text("output")) words.insert(words.end(), {"-o", *output});
  return words;
}

FlagGroup search_flags() {
  return {"Search",
          {{"search", 0, "", "compare every subset of one model's terms"},
           {"model-prior", 0, "beta-binomial|uniform", "uniform over sizes (default) or over subsets"},
           {"always", 0, "TERMS", "terms that stay in every model", true},
           {"top", 0, "N", "how many leading models to list (10, or 100 with --json)"},
           {"effort", 0, "X", "allow X times the work, where a search is too large to be exact (1)"},
           {"output", 'o', "FILE", "save the model average, for predict, evaluate and effects"},
           {"force", 0, "", "replace that file even if it is not a model"}}};
}

void refuse_search_flags(const Arguments& arguments) {
  for (const Flag& flag : search_flags().flags) {
    if (arguments.has(std::string(flag.name))) fail(Fault::usage, "--{} goes with --search.", flag.name);
  }
}

void run_search(const Arguments& arguments, Console& console) {
  const std::vector<std::string> paths = model_paths(arguments);
  if (paths.size() > 1) fail(Fault::usage, "--search takes one model. Name the one that has all the candidate terms.");
  if (arguments.has("refit") || arguments.has("all")) {
    fail(Fault::usage, "--refit and --all do not go with --search, which has --effort and --top.");
  }
  const std::string& path = paths.front();
  const SearchRequest request = search_request(arguments);
  const bool as_json = arguments.has("json");
  const std::size_t top = arguments.whole("top", 1, 1'000'000'000).value_or(as_json ? 100 : 10);
  const Context context = make_context(arguments, console);
  const std::optional<std::string> output = arguments.text("output");
  if (output) {
    require_not_an_input(*output, paths);
    require_not_an_input(*output, arguments.each("data"));
    model_destination(arguments, "");
  }

  Model model = load_model(path);
  require_searchable(path, model);
  const Study study = open_study(path, std::move(model), arguments, context);
  if (output) require_not_an_input(*output, study.data.table.files);
  const SearchOutcome outcome = search(study, request, console.notes, context);
  console.show_notes();
  const bool has_summary = !as_json && !(output && arguments.has("quiet"));
  const std::string results =
      as_json || has_summary ? result_text(describe_search(study.model, outcome, top), arguments, console) : "";
  if (!output) return Console::print(results + (has_summary ? "\nAdd -o FILE to save the model average.\n" : ""));
  save_model(*outcome.average, *output, [&] { Console::print_if_read(results); });
  if (has_summary)
    Console::confirm(fmt::format("\nSaved {0}. Next: bayeslogit predict -m {0} DATA\n", printable(*output)));
}

}  // namespace bayeslogit::app
