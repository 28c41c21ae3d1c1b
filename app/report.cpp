#include <algorithm>
#include <filesystem>
#include "bayeslogit/analysis/model/model_file.hpp"
#include "bayeslogit/output/html/page.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "common_flags.hpp"

namespace bayeslogit::app {

Command report_command();

namespace {

// With only the flags that bear on the page, so that its bytes do not depend on the others.
std::vector<std::string> report_command_words(const std::vector<std::string>& paths, const Arguments& arguments) {
  std::vector<std::string> words{"bayeslogit", "report"};
  words.insert(words.end(), paths.begin(), paths.end());
  for (const std::string flag : {"level", "method", "seed", "title", "labels"}) {
    if (const auto value = arguments.text(flag)) words.insert(words.end(), {"--" + flag, *value});
  }
  if (arguments.has("refit")) words.emplace_back("--refit");
  return words;
}

// Each of these would be a web page under another name.
void refuse_other_format(const std::string& output) {
  constexpr std::array<std::string_view, 16> others{".svg", ".png", ".jpg", ".jpeg", ".gif", ".tif",  ".tiff", ".webp",
                                                    ".bmp", ".eps", ".emf", ".pdf",  ".doc", ".docx", ".odt",  ".rtf"};
  const std::string extension = case_folded(std::filesystem::path(output).extension().string());
  if (std::ranges::count(others, extension) == 0) return;
  fail(Fault::usage,
       "-o {}: the report is a web page, so give a name that ends in .html. --figures FOLDER saves each figure as SVG "
       "and each table as CSV, and a browser can print the page as PDF.",
       printable(output));
}

void make_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error || folder.empty())
    fail(Fault::data, "--figures: cannot make the folder {}: {}.", quote(folder), error.message());
}

void save_files(const std::string& folder, std::span<const html::SavedFile> files,
                std::span<const std::string> inputs) {
  const auto path_of = [&](const html::SavedFile& file) {
    return (std::filesystem::path(folder) / file.name).string();
  };
  for (const html::SavedFile& file : files) require_not_an_input(path_of(file), inputs);
  for (const html::SavedFile& file : files) write_atomically(path_of(file), std::array{std::string_view(file.content)});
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
  refuse_other_format(output);
  std::vector<std::string> inputs = paths;
  for (const char* flag : {"data", "labels"}) std::ranges::copy(arguments.each(flag), std::back_inserter(inputs));
  require_not_an_input(output, inputs);
  if (const auto labels = arguments.text("labels")) options.labels = Labels(*labels, context);
  if (output != "-") html::require_report_destination(output, arguments.has("force"));
  Console::make_way_for(output);

  std::vector<ReportedModel> models(paths.size());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    models[i].name = paths[i];
    models[i].model = load_model(paths[i]);
  }
  const std::optional<std::string> folder = arguments.text("figures");
  if (folder) make_folder(*folder);
  const auto open = [&](const std::string& name, Model model) {
    Study study = open_study(name, std::move(model), arguments, context);
    require_not_an_input(output, study.data.table.files);
    std::ranges::copy(study.data.table.files, std::back_inserter(inputs));
    return study;
  };
  const Findings findings = gather_findings(std::move(models), open, options, console.notes, context);
  const html::Page page = html::report_page(findings, options.labels,
                                            {arguments.text("title").value_or(""), BAYESLOGIT_VERSION,
                                             report_command_words(paths, arguments), arguments.each("labels")});
  console.show_notes();
  if (folder) save_files(*folder, page.files, inputs);
  if (output == "-") return Console::print(page.html);
  write_atomically(output, std::array{std::string_view(page.html)});
  if (arguments.has("quiet")) return;
  Console::confirm(fmt::format(
      "Saved {}{}.\n", printable(output),
      folder ? fmt::format(", and {} figures and tables in {}", page.files.size(), printable(*folder)) : ""));
}

}  // namespace

Command report_command() {
  return {
      "report",
      "[MODEL...]",
      "Write one HTML file, with figures, on a model or on a comparison of several. It needs no network.",
      {{"Report",
        {{"model", 'm', "FILE", "the same as naming it (bayeslogit-model.json)", true},
         {"output", 'o', "FILE", "where to write it (bayeslogit-report.html); - for standard output"},
         {"figures", 0, "FOLDER", "also save each figure there as SVG, and each table as CSV"},
         {"title", 0, "TEXT", "the page's heading"},
         {"labels", 0, "FILE", "words for columns and levels: a CSV of column,level,label, and perhaps unit and step"},
         {"force", 0, "", "replace that file even if it is not a report"},
         {"method", 0, "laplace|corrected|ep|sample|auto",
          "how to refit for the evidence and the checks (each model's own method)"},
         {"seed", 0, "N", "for anything sampled (1)"},
         {"refit", 0, "", "refit without each term however long that takes"}}},
       study_flags(),
       reading_flags(),
       general_flags()},
      "  bayeslogit report\n"
      "  bayeslogit report --title 'Smoking and birth weight' --labels labels.csv --figures figures\n"
      "  bayeslogit report small.json large.json -o comparison.html\n"
      "  bayeslogit report model.json --data moved/birthwt.csv --level 0.9\n",
      run_report};
}

}  // namespace bayeslogit::app
