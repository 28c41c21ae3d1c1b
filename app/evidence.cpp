#include "bayeslogit/analysis/services/evidence.hpp"
#include "bayeslogit/analysis/model/model_file.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "common_flags.hpp"
#include "search.hpp"

namespace bayeslogit::app {
namespace {

EvidenceOptions evidence_options(const Arguments& arguments) {
  EvidenceOptions options{.seed = seed(arguments), .always_refit = arguments.has("refit")};
  if (const auto method = arguments.choice("method", method_choices)) options.method = static_cast<Method>(*method);
  options.command = evidence_words(arguments);
  return options;
}

void test_one_model(const std::string& path, const Arguments& arguments, Console& console) {
  const EvidenceOptions options = evidence_options(arguments);
  const Context context = make_context(arguments, console);
  Model model = load_model(path);
  require_evidence(path, model);
  const Study study = open_study(path, std::move(model), arguments, context);
  const ModelEvidence evidence = model_evidence(study, options, console.notes, context);
  console.show_notes();
  Console::print(result_text(describe_evidence(study.model, evidence, display_of(arguments)), arguments, console));
}

void compare(const std::vector<std::string>& paths, const Arguments& arguments, Console& console) {
  const EvidenceOptions options = evidence_options(arguments);
  const Context context = make_context(arguments, console);
  std::vector<Model> models;
  for (const std::string& path : paths) {
    require_evidence(path, models.emplace_back(load_model(path)));
    require_same_counts(paths.front(), models.front().training.totals(), path, models.back().training.totals());
  }
  const Response response = models.front().response;
  std::vector<RefitSummary> summaries;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    summaries.push_back(summarise_refit(open_study(paths[i], std::move(models[i]), arguments, context), options,
                                        console.notes, context));
  }
  const Comparison comparison = compare_models(std::move(summaries), with_method(options.command));
  console.show_notes();
  Console::print(result_text(describe_comparison(response, comparison, {}), arguments, console));
}

void run_evidence(const Arguments& arguments, Console& console) {
  if (arguments.has("search")) return run_search(arguments, console);
  refuse_search_flags(arguments);
  const std::vector<std::string> paths = model_paths(arguments);
  if (paths.size() == 1) return test_one_model(paths.front(), arguments, console);
  compare(paths, arguments, console);
}

}  // namespace

Command evidence_command() {
  return {"evidence",
          "[MODEL...]",
          "Test one model's terms, or compare several models, by Bayes factors and leave-one-out.",
          {{"Evidence",
            {{"model", 'm', "FILE", "the same as naming it (bayeslogit-model.json)", true},
             {"method", 0, "laplace|corrected|ep|sample|auto", "how to refit (each model's own method)"},
             {"seed", 0, "N", "for anything sampled (1)"},
             {"refit", 0, "", "refit without each term however long that takes"},
             {"all", 0, "", "show every term of a long table"},
             {"json", 0, "", "print the results as JSON"}}},
           search_flags(),
           study_flags(),
           reading_flags(),
           general_flags()},
          "  bayeslogit evidence\n"
          "  bayeslogit evidence small.json large.json\n"
          "  bayeslogit evidence --search --always smoke -o average.json\n"
          "  bayeslogit evidence model.json --data moved/birthwt.csv --method auto\n",
          run_evidence};
}

}  // namespace bayeslogit::app
