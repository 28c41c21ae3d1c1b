#include <fmt/format.h>

#include "bayeslogit/analysis/misfit/checks.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {
namespace {

using misfit::Check;

constexpr std::size_t most_shown_checks = 20;
constexpr std::size_t most_shown_findings = 5;

std::string p_value_text(double p) {
  return p < 1e-4 ? "<0.0001" : fmt::format("{:.{}f}", p, p < 0.00095 ? 4 : p < 0.095 ? 3 : 2);
}

ResultTable table_of_checks(std::span<const Check> checks, Wording wording) {
  ResultTable table({{"name", "check", Holds::heading},
                     {"statistic"},
                     {"df"},
                     {"p", "p", p_value_text},
                     {"p_adjusted", "adjusted p", p_value_text},
                     {"size"},
                     {"misfit", "", Holds::flag},
                     {"advice", Holds::words}});
  for (const Check& check : checks) {
    table.add({check.name, check.statistic, check.degrees, check.p, check.adjusted_p, check.size,
               shown_as(check.is_misfit(), check.is_misfit() ? "misfit" : ""),
               value_if(check.is_misfit(), check.advice.render(wording))});
  }
  return table;
}

// `lower` and `upper` are where the observed share would fall by chance.
ResultTable table_of_bins(const Response& response, std::span<const misfit::Binned> all, double level) {
  ResultTable table({{"variable", Holds::name},
                     {"bin", all.empty() ? "" : all.front().name, Holds::heading},
                     {"class", response.target, Holds::name},
                     {"x"},
                     {"trials", "cases", Holds::count},
                     {"observed", "observed", percent_text},
                     {"expected", "expected", percent_text},
                     {"lower", interval_title(level, "by chance"), percent_text},
                     {"upper", Holds::upper}});
  for (const misfit::Binned& binned : all) {
    for (const misfit::Bin& bin : binned.bins) {
      for (Index c = response.has_classes() ? 0 : 1; c < bin.observed.size(); ++c) {
        const double reach = central_z(level) * bin.sd[c];
        table.add({binned.name, bin.label, response.has_classes() ? response.classes[c] : response.positive,
                   bin.position, shown_as(bin.trials, with_commas(std::round(bin.trials))), bin.observed[c],
                   bin.expected[c], std::max(bin.expected[c] - reach, 0.0), std::min(bin.expected[c] + reach, 1.0)});
      }
    }
  }
  if (!response.has_classes()) table.drop("class");
  return table;
}

ResultTable table_of_influence(const Response& response, const ModelDiagnosis& diagnosis) {
  const bool has_counts = response.trials.has_value();
  ResultTable table({{"file", "file", Holds::name},
                     {"line", diagnosis.has_lines ? "line" : "row", Holds::count},
                     {"observed", response.target, Holds::name},
                     {"probability", has_counts ? "expected share" : "its probability", percent_text},
                     {"distance", "shift", with_decimals(2)}});
  for (const InfluentialRow& row : diagnosis.influential) {
    std::string observed = row.observed > 0 ? response.positive : response.negative;
    if (has_counts) observed = fmt::format("{:g} of {:g}", row.observed, row.trials);
    if (response.has_classes()) observed = response.classes[static_cast<std::size_t>(row.observed)];
    const bool is_non_event = response.is_binary() && !has_counts && row.observed == 0;
    table.add({row.file, row.line, value_if(!response.is_matched(), observed),
               is_non_event ? 1 - row.expected : row.expected, row.distance});
  }
  if (response.is_matched()) table.hide("observed");
  const auto& rows = diagnosis.influential;
  if (std::ranges::all_of(rows, [&](const InfluentialRow& row) { return row.file == rows.front().file; }))
    table.hide("file");
  return table;
}

// A long table keeps its misfits, and then the checks that came nearest.
std::string checks_text(const ResultTable& table, std::span<const Check> made, std::size_t count) {
  std::vector<std::size_t> rows = indices(0, made.size());
  std::ranges::stable_sort(rows, {}, [&](std::size_t i) { return std::pair(made[i].adjusted_p, made[i].p); });
  rows.resize(count);
  std::ranges::sort(rows);
  return made.empty() ? "" : table_text(table.only(rows));
}

View misfit_view(const Check& check, Wording wording) {
  return {{"finding", check.finding.render(wording)},
          {"times", check.kind == Check::Kind::dispersion ? check.statistic : View()},
          {"is_large", check.is_large()},
          {"advice", check.advice.render(wording)}};
}

}  // namespace

Result describe_diagnosis(const Model& model, const ModelDiagnosis& diagnosis, double level, const Display& display) {
  const Response& response = model.response;
  const misfit::Checks& checks = diagnosis.checks;
  ResultTable left_out({{"name", Holds::name}, {"reason", Holds::words}});
  std::vector<std::string> untested;
  for (const auto& [name, reason] : checks.left_out) {
    left_out.add({name, reason});
    untested.push_back(fmt::format("{} ({})", name, reason));
  }
  Result result;
  result.sheet = table_of_checks(checks.made, display.wording);
  result.set("tests", result.sheet).set("test_count", checks.count).set("untested", std::move(left_out));
  result.set("influential", table_of_influence(response, diagnosis));
  result.set("level", level).set("bins", table_of_bins(response, diagnosis.binned, level));

  const std::size_t shown = std::min(checks.made.size(), display.all ? SIZE_MAX : most_shown_checks);
  std::vector<View> misfits =
      mapped(checks.misfits(), [&](const Check& check) { return misfit_view(check, display.wording); });
  misfits.resize(std::min(misfits.size(), most_shown_findings));
  View view{{"checks", checks_text(result.sheet, checks.made, shown)},
            {"unshown", shown < checks.made.size() ? checks.made.size() - shown : View()},
            {"misfits", misfits},
            {"several", misfits.size() > 1},
            {"untested", listed(untested, 4)},
            {"influential", diagnosis.influential.empty() ? "" : table_text(*result.table("influential"))}};
  if (diagnosis.has_subgroups)
    view.set("subgroups", table_text(table_of_bins(response, std::span(diagnosis.binned).first(1), level)));
  result.summary = summary_text("diagnosis", result, model, std::move(view));
  return result;
}

}  // namespace bayeslogit
