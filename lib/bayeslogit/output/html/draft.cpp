#include "bayeslogit/output/html/draft.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <filesystem>
#include <set>
#include "bayeslogit/support/base/base64.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {

Draft::Draft(const Findings& what, const Labels& words, std::span<const std::string> other_paths)
    : Naming(what.study.model, words, what.level), findings(what) {
  namespace fs = std::filesystem;
  std::set<std::string> paths(other_paths.begin(), other_paths.end());
  paths.insert(findings.study.data.table.files.begin(), findings.study.data.table.files.end());
  for (const ReportedModel& each : findings.models) {
    paths.insert(each.name);
    for (const Batch& batch : each.model.training.batches) paths.insert(batch.files.begin(), batch.files.end());
  }
  std::erase_if(paths, [](const std::string& path) { return !path.starts_with('/'); });
  for (const std::string& path : paths) {
    // Files of one name keep the folders that tell them apart.
    std::size_t cut = path.rfind('/');
    const auto clashes = [&](const std::string& other) {
      return other != path && other.ends_with(path.substr(cut)) &&
             fs::path(other).lexically_normal() != fs::path(path).lexically_normal();
    };
    while (cut > 0 && std::ranges::any_of(paths, clashes)) cut = path.rfind('/', cut - 1);
    short_names_.emplace_back(path, path.substr(cut + 1));
  }
  std::ranges::stable_sort(short_names_, std::greater(), [](const auto& names) { return names.first.size(); });
}

std::string Draft::without_folders(std::string text) const {
  for (const auto& [path, name] : short_names_) {
    for (std::size_t at = 0; (at = text.find(path, at)) != std::string::npos; at += name.size())
      text.replace(at, path.size(), name);
  }
  return text;
}

View Draft::save(View view, const std::string& name, const std::string& extension, std::string content) {
  const int use = ++uses_[name];
  const std::string file = use == 1 ? name + "." + extension : fmt::format("{}-{}.{}", name, use, extension);
  view.set("file", file).set("file_base64", to_base64(std::as_bytes(std::span(content))));
  files_.push_back({file, std::move(content)});
  return view;
}

View Draft::figure(const std::string& name, const std::string& title, const Chart& chart) {
  return save(figure_view(chart), "figure-" + name, "svg", svg_file({&chart, 1}, title));
}

View Draft::figure(const std::string& name, const std::string& title, const Forest& forest) {
  return save(figure_view(forest), "figure-" + name, "svg", svg_file(forest, title));
}

View Draft::table(const std::string& name, const ResultTable& table, std::size_t most) {
  return save(table_view(table, most), "table-" + name, "csv", rounded_csv(table));
}

}  // namespace bayeslogit::html
