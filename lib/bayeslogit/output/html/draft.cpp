#include "bayeslogit/output/html/draft.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include <filesystem>
#include <set>

#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/support/base/base64.hpp"

namespace bayeslogit::html {

std::string regression_name(const Response& response) {
  const std::string kind = response.is_matched() ? "conditional" : std::string(name_of(response.family));
  const std::string link(response.link->link_name());
  const std::string name = link == "logit" ? "logistic" : link == "cloglog" ? "complementary log-log" : link;
  return (response.is_binary() ? "" : kind + " ") + name + " regression";
}

Draft::Draft(const Findings& what, const Labels& words, std::span<const std::string> other_paths)
    : Naming(what.study.model, words, what.level),
      findings(what),
      ratios(typical_odds_ratios(model, what.contrasts, words)),
      ratio_name(model.response.ratio_name()),
      is_logit(model.response.link == &logit_likelihood()) {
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
  for (const auto& [path, name] : short_names_) boost::replace_all(text, path, name);
  return text;
}

std::vector<std::string> Draft::term_names(const Encoding& of) const {
  return mapped(indices(1, of.terms.size()), [&](std::size_t t) { return labels.term(of, t); });
}

std::string Draft::group_names(std::span<const std::size_t> terms) const {
  std::vector<std::string> names;
  for (const std::size_t t : terms) add_once(names, labels.column(group_name(encoding, encoding.groups[t])));
  return listed(names);
}

std::string Draft::level_name(std::size_t column, std::size_t index) const {
  const InputColumn& own = encoding.columns[column];
  if (own.is_categorical()) return value_name(column, static_cast<double>(index));
  return value_name(column, index == 0 ? own.spread.least : own.spread.greatest);
}

std::string Draft::curve_value_name(const RiskCurve& curve, std::size_t index, bool of_partner) const {
  const std::size_t column = of_partner ? *curve.partner : curve.column;
  const std::vector<std::string>& names = of_partner ? curve.partner_names : curve.value_names;
  if (names.empty() || names[index].empty())
    return value_name(column, (of_partner ? curve.partner_values : curve.values)[index]);
  return names[index].starts_with("such") ? names[index] : labels.amount(encoding.columns[column].name, names[index]);
}

View Draft::save(View view, const std::string& name, const std::string& extension, std::string content) {
  const int use = ++uses_[name];
  const std::string file = use == 1 ? name + "." + extension : fmt::format("{}-{}.{}", name, use, extension);
  view.set("file", file).set("file_base64", to_base64(std::as_bytes(std::span(content))));
  files_.push_back({file, std::move(content)});
  return view;
}

View Draft::figure(const std::string& name, const std::string& title, const Chart& chart) {
  return save(chart_view(chart), "figure-" + name, "svg", svg_file({&chart, 1}, title));
}

View Draft::figure(const std::string& name, const std::string& title, const Forest& forest) {
  constexpr std::size_t rows_a_part = 14;  // a printed page may end after so many, with an axis
  return save(forest_view(forest, rows_a_part), "figure-" + name, "svg", svg_file(forest, title));
}

View Draft::table(const std::string& name, const ResultTable& table, std::size_t most) {
  return save(table_view(table, most), "table-" + name, "csv", rounded_csv(table));
}

}  // namespace bayeslogit::html
