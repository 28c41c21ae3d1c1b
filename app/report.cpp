#include <algorithm>
#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/output_file.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/model/model_file.hpp"
#include "bayeslogit/report/html/page.hpp"
#include "common_flags.hpp"

namespace bayeslogit::app {

Command report_command();

namespace {

// With only the flags that bear on the page, so that its bytes do not depend on the others.
std::vector<std::string> report_command_words(const std::vector<std::string>& paths, const Arguments& arguments) {
  std::vector<std::string> words{"bayeslogit", "report"};
  words.insert(words.end(), paths.begin(), paths.end());
  for (const std::string flag : {"level", "method", "seed"}) {
    if (const auto value = arguments.text(flag)) words.insert(words.end(), {"--" + flag, *value});
  }
  if (arguments.has("refit")) words.emplace_back("--refit");
  return words;
}

void run_report(const Arguments& arguments, Console& console) {
  ReportOptions options;
  options.level = interval_level(arguments);
  options.evidence.seed = seed(arguments);
  options.evidence.always_refit = arguments.has("refit");
  const Context context = make_context(arguments, console);
  const std::vector<std::string> paths = model_paths(arguments);
  if (const auto method = arguments.choice("method", method_choices))
    options.evidence.method = static_cast<Method>(*method);
  options.evidence.command = {"bayeslogit", "report"};
  std::ranges::copy(paths, std::back_inserter(options.evidence.command));
  std::ranges::copy(flags_of_fit(report_command(), arguments), std::back_inserter(options.evidence.command));
  const std::string output = arguments.text("output").value_or("bayeslogit-report.html");
  require_not_an_input(output, paths);
  require_not_an_input(output, arguments.each("data"));
  if (output != "-") html::require_report_destination(output, arguments.has("force"));

  std::vector<ReportedModel> models(paths.size());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    models[i].name = paths[i];
    models[i].model = load_model(paths[i]);
  }
  const auto open = [&](const std::string& name, Model model) {
    Study study = open_study(name, std::move(model), arguments, context);
    require_not_an_input(output, study.data.table.files);
    return study;
  };
  const Findings findings = gather_findings(std::move(models), open, options, context);
  const std::string page = html::report_page(findings, BAYESLOGIT_VERSION, report_command_words(paths, arguments));
  console.notes = findings.warnings;
  console.show_notes();
  if (output == "-") return Console::print(page);
  write_atomically(output, std::array{std::string_view(page)});
  if (!arguments.has("quiet")) Console::confirm(fmt::format("Saved {}.\n", printable(output)));
}

}  // namespace

Command report_command() {
  return {"report",
          "[MODEL...]",
          "Write one HTML file, with figures, on a model or on a comparison of several. It needs no network.",
          {{"Report",
            {{"model", 'm', "FILE", "the same as naming it (bayeslogit-model.json)", true},
             {"output", 'o', "FILE", "where to write it (bayeslogit-report.html); - for standard output"},
             {"force", 0, "", "replace that file even if it is not a report"},
             {"method", 0, "laplace|ep|sample|auto",
              "how to refit for the evidence and the checks (each model's own method)"},
             {"seed", 0, "N", "for anything sampled (1)"},
             {"refit", 0, "", "refit without each term however long that takes"}}},
           study_flags(),
           reading_flags(),
           general_flags()},
          "  bayeslogit report\n"
          "  bayeslogit report small.json large.json -o comparison.html\n"
          "  bayeslogit report model.json --data moved/birthwt.csv --level 0.9\n",
          run_report};
}

}  // namespace bayeslogit::app
