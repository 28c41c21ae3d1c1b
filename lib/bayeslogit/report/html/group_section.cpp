#include <fmt/format.h>
#include <numeric>
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/design/groups/names.hpp"
#include "bayeslogit/report/group_report.hpp"
#include "bayeslogit/report/html/figures.hpp"
#include "bayeslogit/report/html/sections.hpp"

namespace bayeslogit::html {

// The group terms: their sds, and a caterpillar plot for each effect.

namespace {

constexpr std::size_t most_caterpillar_levels = 120;

View spread_row(const Model& model, const SpreadEstimate& spread) {
  const auto number = [&](double x) { return spread.is_sd ? rounded_text(x) : fixed(x, 2); };
  return {
      {"name", spread.name},
      {"levels", with_commas(model.encoding.groups[spread.term].levels())},
      {"mean", number(spread.value.mean)},
      {"bounds", spread.value.sd == 0 ? "fixed" : range_text(number(spread.value.lower), number(spread.value.upper))},
      {"icc", spread.icc ? fixed(*spread.icc, 2) : ""}};
}

// Few levels are named, and many are drawn by rank.
View caterpillar(const Encoding& encoding, const GroupTerm& term, std::span<const Interval> estimates,
                 std::size_t effect) {
  std::vector<std::ptrdiff_t> order(term.levels());
  std::iota(order.begin(), order.end(), 0);
  const auto estimate_of = [&](std::ptrdiff_t level) -> const Interval& {
    return estimates[level * term.effects() + effect];
  };
  std::ranges::stable_sort(order, {}, [&](std::ptrdiff_t level) { return estimate_of(level).mean; });
  const std::size_t shown = std::min(order.size(), most_caterpillar_levels);
  std::vector<ForestRow> rows;
  std::vector<double> ranks;
  for (std::size_t i = 0; i < shown; ++i) {
    const std::size_t rank = i * (order.size() - 1) / std::max<std::size_t>(shown - 1, 1);
    const auto [mean, sd, lower, upper] = estimate_of(order[rank]);
    rows.push_back({shortened(group_level_name(encoding, term, order[rank]), 60), "", mean, lower, upper,
                    rounded_text(mean, 2), range_text(rounded_text(lower, 2), rounded_text(upper, 2))});
    ranks.push_back(static_cast<double>(rank + 1));
  }
  const std::string slope = group_effects(encoding, term)[effect].name;
  const std::string title =
      slope.empty() ? "Difference in log-odds" : "Difference in the slope of " + shortened(slope, 60);
  const auto [least, most] = extent(rows, 0);
  const Axis axis = linear_axis(least - 0.04 * (most - least), most + 0.04 * (most - least));
  View view{{"group", group_name(encoding, term)},
            {"slope", slope},
            {"shown", std::to_string(shown)},
            {"of", total_if_cut(shown, order.size())}};
  if (shown <= most_rows) return view.set("named", forest(rows, axis, 0, title)).set("ranked", View());
  Chart chart(linear_axis(0, ranks.back() + 1), "Rank of the level", axis, title);
  for (std::size_t i = 0; i < shown; ++i) chart.whisker(ranks[i], rows[i].lower, rows[i].upper);
  std::vector<double> means(shown);
  std::ranges::transform(rows, means.begin(), &ForestRow::estimate);
  chart.line(ranks, means, "s1");
  return view.set("ranked", chart.view()).set("named", View());
}

}  // namespace

View groups_view(const Findings& findings) {
  const Model& model = findings.study.model;
  const Encoding& encoding = model.encoding;
  if (encoding.groups.empty()) return {};
  std::vector<View> rows;
  for (const SpreadEstimate& spread : findings.spreads) rows.push_back(spread_row(model, spread));
  std::vector<View> plots;
  for (std::size_t t = 0; t < encoding.groups.size(); ++t) {
    for (std::ptrdiff_t e = 0; e < encoding.groups[t].effects(); ++e)
      plots.push_back(caterpillar(encoding, encoding.groups[t], findings.levels[t], e));
  }
  View view{{"spreads", rows},
            {"plots", plots},
            {"group_terms", listed(group_term_texts(encoding), 20)},
            {"sd_priors", sd_priors_text(model)},
            {"new_levels", View()},
            {"laplace_verdict", ""}};
  if (!findings.checks) return view;
  const Accuracy& check = findings.checks->laplace;
  view.set("laplace_verdict", std::string(name_of(check.verdict())))
      .set("laplace_faults", check.faults(good_limits))
      .set("laplace_is_used", model.relies_on_laplace());
  if (const auto& left_out = findings.checks->new_levels) {
    view.set("new_levels", {{"group", group_name(encoding, encoding.groups[left_out->term])},
                            {"new_auc", left_out->scores.auc ? fixed(*left_out->scores.auc, 3) : ""},
                            {"new_brier", fmt::format("{:#.3g}", left_out->scores.brier)},
                            {"new_elpd", fixed(left_out->scores.elpd, 1)}});
  }
  return view;
}

}  // namespace bayeslogit::html
