#include <fmt/format.h>
#include <numeric>
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/output/figures/figures.hpp"
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {

// The group terms: their sds, and a caterpillar plot for each effect.

namespace {

constexpr std::size_t most_caterpillar_levels = 120;

// Few levels are named, and many are drawn by rank.
View caterpillar(Draft& draft, const GroupTerm& term, std::span<const Interval> estimates, std::size_t effect) {
  const Encoding& encoding = draft.encoding;
  const std::string group = group_name(encoding, term);
  std::vector<std::ptrdiff_t> order(term.levels());
  std::iota(order.begin(), order.end(), 0);
  const auto estimate_of = [&](std::ptrdiff_t level) -> const Interval& {
    return estimates[level * term.effects() + effect];
  };
  std::ranges::stable_sort(order, {}, [&](std::ptrdiff_t level) { return estimate_of(level).mean; });
  const std::size_t shown = std::min(order.size(), most_caterpillar_levels);
  const double reach = std::max(-estimate_of(order.front()).lower, estimate_of(order.back()).upper);
  const auto number = [&](double x) {
    return fixed(x, static_cast<int>(std::fmin(std::fmax(1 - std::floor(std::log10(reach)), 2), 12)));
  };
  std::vector<ForestRow> rows;
  std::vector<double> ranks;
  for (std::size_t i = 0; i < shown; ++i) {
    const std::size_t rank = i * (order.size() - 1) / std::max<std::size_t>(shown - 1, 1);
    const auto [mean, sd, lower, upper] = estimate_of(order[rank]);
    rows.push_back({shortened(draft.labels.value(group, group_level_name(encoding, term, order[rank])), 60), "", mean,
                    lower, upper, number(mean), range_text(number(lower), number(upper))});
    ranks.push_back(static_cast<double>(rank + 1));
  }
  const std::string slope = group_effects(encoding, term)[effect].name;
  const std::string title = slope.empty() ? "Difference in " + outcome_words(draft.model.response).predictor
                                          : "Difference in the slope of " + shortened(slope, 60);
  const auto [least, most] = extent(rows, 0);
  const Axis axis = linear_axis(least - 0.04 * (most - least), most + 0.04 * (most - least));
  const auto captioned = [&](View view) {
    return view.set("group", draft.labels.column(group))
        .set("slope", slope)
        .set("shown", std::to_string(shown))
        .set("of", total_if_cut(shown, order.size()));
  };
  if (shown <= most_rows)
    return captioned(draft.figure("groups", title, Forest{rows, axis, 0, title, draft.estimate_title()}));
  Chart chart{linear_axis(0, ranks.back() + 1), shortened(draft.labels.column(group), 60) + ", by rank", axis, title};
  chart.note = "Bars are " + draft.level_text() + " " + draft.interval_name() + "s.";
  for (std::size_t i = 0; i < shown; ++i) chart.whisker(ranks[i], rows[i].lower, rows[i].upper);
  std::vector<double> means(shown);
  std::ranges::transform(rows, means.begin(), &ForestRow::estimate);
  chart.line(ranks, means, "s1");
  return captioned(draft.figure("groups", title, chart));
}

}  // namespace

std::string group_names(const Draft& draft, std::span<const std::size_t> terms) {
  std::vector<std::string> names;
  for (const std::size_t t : terms) {
    const std::string name = draft.labels.column(group_name(draft.encoding, draft.encoding.groups[t]));
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return listed(names);
}

View groups_view(Draft& draft) {
  const Findings& findings = draft.findings;
  const Model& model = findings.study.model;
  const Encoding& encoding = model.encoding;
  if (encoding.groups.empty()) return {};
  std::vector<View> shares;
  for (const SpreadEstimate& spread : findings.spreads) {
    if (spread.icc)
      shares.push_back({{"group", draft.labels.column(group_name(encoding, encoding.groups[spread.term]))},
                        {"share", percent_text(*spread.icc)}});
  }
  std::vector<View> plots;
  std::vector<std::string> sizes;
  for (std::size_t t = 0; t < encoding.groups.size(); ++t) {
    const std::string size =
        counted(static_cast<double>(encoding.groups[t].levels()), "group") + " by " + group_names(draft, {&t, 1});
    if (std::ranges::count(sizes, size) == 0) sizes.push_back(size);
    for (std::ptrdiff_t e = 0; e < encoding.groups[t].effects(); ++e)
      plots.push_back(caterpillar(draft, encoding.groups[t], findings.levels[t], e));
  }
  View view{{"spreads", draft.table("groups", with_capitals(spread_table(model, findings.spreads, findings.level)))},
            {"shares", shares},
            {"sizes", listed(sizes)},
            {"plots", plots},
            {"group_terms", listed(group_term_texts(encoding), encoding.groups.size())},
            {"sd_priors", sd_priors_text(model)},
            {"new_levels", View()},
            {"laplace_verdict", ""}};
  if (!findings.checks) return view;
  const Accuracy& check = findings.checks->laplace;
  view.set("laplace_verdict", std::string(name_of(check.verdict())))
      .set("laplace_faults", check.faults(good_limits))
      .set("laplace_is_used", model.relies_on_laplace());
  if (const auto& left_out = findings.checks->new_levels) {
    view.set("new_levels", {{"group", group_names(draft, {&left_out->term, 1})},
                            {"new_percent", left_out->scores.auc ? percent_text(*left_out->scores.auc) : ""},
                            {"new_auc", left_out->scores.auc ? fixed(*left_out->scores.auc, 3) : ""},
                            {"new_brier", fmt::format("{:#.3g}", left_out->scores.brier)},
                            {"new_elpd", fixed(left_out->scores.elpd, 1)}});
  }
  return view;
}

}  // namespace bayeslogit::html
