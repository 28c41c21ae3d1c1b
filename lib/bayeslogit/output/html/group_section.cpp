// The group terms: their sds, and a caterpillar plot for each effect.
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/output/html/sections.hpp"

namespace bayeslogit::html {

namespace {

constexpr std::size_t most_caterpillar_levels = 120;

// Few levels are named, and many are drawn by rank.
View caterpillar(Draft& draft, const GroupTerm& term, std::span<const Interval> estimates, std::size_t effect) {
  const std::string group = group_name(draft.encoding, term);
  const auto estimate_of = [&](std::size_t level) { return estimates[level * term.effects() + effect]; };
  const std::vector<std::size_t> order =
      ranking(indices(0, term.levels()), [&](std::size_t level) { return -estimate_of(level).mean; });
  const std::size_t shown = std::min(order.size(), most_caterpillar_levels);
  const double reach = std::max(-estimate_of(order.front()).lower, estimate_of(order.back()).upper);
  const int decimals = static_cast<int>(std::fmin(std::fmax(1 - std::floor(std::log10(reach)), 2), 12));
  std::vector<ForestRow> rows;
  std::vector<double> ranks;
  for (std::size_t i = 0; i < shown; ++i) {
    const std::size_t rank = i * (order.size() - 1) / std::max<std::size_t>(shown - 1, 1);
    const auto [mean, sd, lower, upper] = estimate_of(order[rank]);
    const std::string name = draft.labels.value(group, group_level_name(draft.encoding, term, order[rank]));
    rows.push_back(
        forest_row(shortened(name, 60), "", {mean, lower, upper}, [&](double x) { return fixed(x, decimals); }));
    ranks.push_back(static_cast<double>(rank + 1));
  }
  const std::string slope = group_effects(draft.encoding, term)[effect].name;
  const std::string title =
      "Difference in " + (slope.empty() ? draft.predictor_name() : "the slope of " + shortened(slope, 60));
  const auto [least, most] = extent(rows, 0);
  const Axis axis = linear_axis(least - 0.04 * (most - least), most + 0.04 * (most - least));
  Chart chart{linear_axis(0, ranks.back() + 1), shortened(draft.labels.column(group), 60) + ", by rank", axis, title};
  chart.note = "Bars are " + draft.interval_text() + "s.";
  for (std::size_t i = 0; i < shown; ++i) chart.whisker(ranks[i], rows[i].lower, rows[i].upper);
  chart.line(ranks, mapped(rows, &ForestRow::estimate), "s1");
  View view = shown > most_rows ? draft.figure("groups", title, chart)
                                : draft.figure("groups", title, Forest{rows, axis, 0, title, draft.estimate_title()});
  return view.set({{"group", draft.labels.column(group)}, {"slope", slope}, {"cut", cut_view(shown, order.size())}});
}

}  // namespace

View groups_view(Draft& draft) {
  const Findings& findings = draft.findings;
  const std::vector<GroupTerm>& terms = draft.encoding.groups;
  if (terms.empty()) return {};
  std::vector<View> shares;
  for (const SpreadEstimate& spread : findings.spreads) {
    if (spread.icc) shares.push_back({{"group", draft.group_names({&spread.term, 1})}, {"share", spread.icc}});
  }
  std::vector<View> plots;
  std::vector<std::string> sizes;
  for (std::size_t t = 0; t < terms.size(); ++t) {
    add_once(sizes, counted(static_cast<double>(terms[t].levels()), "group") + " by " + draft.group_names({&t, 1}));
    for (std::ptrdiff_t e = 0; e < terms[t].effects(); ++e)
      plots.push_back(caterpillar(draft, terms[t], findings.levels[t], e));
  }
  return {{"spreads", draft.table("groups", with_capitals(spread_table(draft.model, findings.spreads, draft.level)))},
          {"shares", shares},
          {"sizes", listed(sizes)},
          {"plots", plots},
          {"group_terms", listed_whole(group_term_texts(draft.encoding))},
          {"sd_priors", sd_priors_text(draft.model)},
          {"check", findings.checks ? accuracy_view(findings.checks->laplace, good_limits) : View()}};
}

}  // namespace bayeslogit::html
