#include <algorithm>
#include <filesystem>

#include "bayeslogit/commands/call.hpp"
#include "bayeslogit/output/html/page.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// Each of these would be a web page under another name.
void refuse_other_format(const std::string& output) {
  constexpr std::array<std::string_view, 16> others{".svg", ".png", ".jpg", ".jpeg", ".gif", ".tif",  ".tiff", ".webp",
                                                    ".bmp", ".eps", ".emf", ".pdf",  ".doc", ".docx", ".odt",  ".rtf"};
  const std::string extension = case_folded(std::filesystem::path(output).extension().string());
  if (std::ranges::count(others, extension) == 0) return;
  fail(Fault::usage,
       "{}: the report is a web page, so give a name that ends in .html. {} saves each figure as SVG and each table as "
       "CSV, and a browser can print the page as PDF.",
       printable(output), Option{"figures", "FOLDER"});
}

void make_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error || folder.empty())
    fail(Fault::data, "{}: cannot make the folder {}: {}.", Option{"figures"}, quote(folder), error.message());
}

void save_files(const std::string& folder, std::span<const html::SavedFile> files,
                std::span<const std::string> inputs) {
  const auto path_of = [&](const html::SavedFile& file) {
    return (std::filesystem::path(folder) / file.name).string();
  };
  for (const html::SavedFile& file : files) require_not_an_input(path_of(file), inputs);
  for (const html::SavedFile& file : files) write_atomically(path_of(file), std::array{std::string_view(file.content)});
}

}  // namespace

Answer run_report(Call& call) {
  const Spec& spec = call.spec;
  const std::vector<std::string>& names = call.model_names();
  const std::optional<std::string> output = call.output();
  const std::optional<std::string> folder = spec.text("figures");
  const bool is_printed = call.terminal && output == "-";

  std::vector<std::string> sources = names;
  for (const auto& more : {call.files, spec.list("labels")}) std::ranges::copy(more, std::back_inserter(sources));
  if (output) {
    refuse_other_format(*output);
    require_not_an_input(*output, sources);
    if (!is_printed) html::require_report_destination(*output, spec.has("force"));
    if (call.terminal) call.terminal->make_way_for(*output);
  }
  ReportOptions options;
  options.level = call.level();
  options.command = call.command_line();
  if (const auto labels = spec.text("labels")) options.labels = Labels(*labels, call.context);

  std::vector<ReportedModel> models(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    models[i].name = names[i];
    models[i].model = call.load(i);
  }
  if (folder) make_folder(*folder);
  const auto open = [&](const std::string& name, Model model) {
    Study study = call.study(std::move(model), std::ranges::find(names, name) - names.begin());
    if (output) require_not_an_input(*output, study.data.table.files);
    std::ranges::copy(study.data.table.files, std::back_inserter(sources));
    return study;
  };
  const Findings findings = gather_findings(std::move(models), open, options, call.notes, call.context);
  html::PageOptions about;
  about.title = spec.text("title").value_or("");
  about.version = library_version();
  about.command = CommandLine(spec.recorded(false), names).words();
  about.paths = spec.list("labels");
  if (output) about.paths.push_back(*output);
  html::Page page = html::report_page(findings, options.labels, about);

  call.show_notes();
  if (folder) save_files(*folder, page.files, sources);
  if (is_printed) {
    call.terminal->print(page.html);
  } else if (output) {
    write_atomically(*output, std::array{std::string_view(page.html)});
  }
  if (call.terminal && !is_printed && !spec.has("quiet")) {
    call.terminal->confirm(fmt::format(
        "Saved {}{}.\n", printable(*output),
        folder ? fmt::format(", and {} figures and tables in {}", page.files.size(), printable(*folder)) : ""));
  }
  Answer answer;
  answer.page = std::move(page.html);
  return answer;
}

}  // namespace bayeslogit
