#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "bayeslogit/analysis/misfit/checks.hpp"
#include "bayeslogit/output/describe.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/render.hpp"
#include "bayeslogit/output/results/model_text.hpp"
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
std::string checks_text(const ResultTable& table, const misfit::Checks& checks, bool all) {
  if (checks.made.empty()) return "";
  std::vector<std::size_t> rows(checks.made.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (all || rows.size() <= most_shown_checks) return table_text(table) + '\n';
  std::ranges::stable_sort(rows, {},
                           [&](std::size_t i) { return std::pair(checks.made[i].adjusted_p, checks.made[i].p); });
  rows.resize(most_shown_checks);
  std::ranges::sort(rows);
  return fmt::format("{}  and {} more; --all shows them\n\n", table_text(table.only(rows)),
                     checks.made.size() - rows.size());
}

std::string findings_text(const misfit::Checks& checks, Wording wording) {
  std::string text;
  const std::vector<Check> found = checks.misfits();
  for (const Check& check : std::span(found).first(std::min(found.size(), most_shown_findings))) {
    const std::string extent = check.kind == Check::Kind::dispersion
                                   ? fmt::format(", {:.1f} times as much", check.statistic)
                               : check.is_large() ? ""
                                                  : ", though not by much";
    text += wrapped(fmt::format("Misfit: {}{}. To mend it, {}.", check.finding.render(wording), extent,
                                check.advice.render(wording)));
  }
  if (found.size() > 1) text += wrapped("One fault can show in several checks, so mend the first and look again.");
  if (checks.made.empty()) {
    text += wrapped("There is nothing to test: the model already has every shape and pair that the checks could add.");
  } else if (found.empty()) {
    text += wrapped(fmt::format("No misfit was found in {}. With few rows, one can go unseen.",
                                counted(static_cast<double>(checks.count), "check")));
  }
  std::vector<std::string> left_out;
  for (const auto& [name, reason] : checks.left_out)
    left_out.push_back(fmt::format("{} ({})", printable(name), reason));
  return left_out.empty() ? text : text + wrapped("Not checked: " + listed(left_out, 4) + ".");
}

}  // namespace

Result describe_diagnosis(const Model& model, const ModelDiagnosis& diagnosis, double level, const Display& display) {
  const Response& response = model.response;
  Result result;
  result.sheet = table_of_checks(diagnosis.checks.made, display.wording);
  ResultTable left_out({{"name", Holds::name}, {"reason", Holds::words}});
  for (const auto& [name, reason] : diagnosis.checks.left_out) left_out.add({name, reason});
  result.set("tests", result.sheet).set("test_count", diagnosis.checks.count).set("untested", std::move(left_out));
  result.set("influential", table_of_influence(response, diagnosis));
  result.set("level", level).set("bins", table_of_bins(response, diagnosis.binned, level));

  result.summary = outcome_line(model) + '\n' + checks_text(result.sheet, diagnosis.checks, display.all) +
                   findings_text(diagnosis.checks, display.wording);
  if (diagnosis.has_subgroups)
    result.summary += '\n' + table_text(table_of_bins(response, std::span(diagnosis.binned).first(1), level));
  if (diagnosis.influential.empty()) return result;
  result.summary +=
      fmt::format("\n{}\n{}",
                  wrapped(fmt::format("The most influential {}. Leaving one out shifts an estimate by up to "
                                      "about this many posterior sds.",
                                      response.is_matched() ? "sets, by their first rows" : "rows")),
                  table_text(*result.table("influential")));
  return result;
}

}  // namespace bayeslogit
