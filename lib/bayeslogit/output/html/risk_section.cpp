// Risk curves, risks by level, interactions and average effects.
#include <fmt/format.h>
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {

namespace {

constexpr std::size_t series_styles = 8;

std::vector<double> column_of(const RiskSeries& series, double Risk::*member) {
  std::vector<double> values(series.risks.size());
  std::ranges::transform(series.risks, values.begin(), member);
  return values;
}

double highest_risk(const RiskCurve& curve) {
  double highest = 0;
  for (const RiskSeries& series : curve.all_series)
    highest = std::max(highest, std::ranges::max(series.risks, {}, &Risk::upper).upper);
  return highest;
}

std::string outcome_name(const Draft& draft, std::size_t outcome) {
  return risk_classes(draft.model.response)[outcome];
}

std::string risk_title(const Draft& draft, const std::string& outcome) {
  return shortened((outcome.empty() ? "Risk of " : "Chance of ") + draft.event_name(outcome), label_width / 2);
}

std::string setting_name(const Draft& draft, std::size_t column, double value) {
  return shortened(draft.column_name(column), label_width / 2) + " = " +
         shortened(draft.value_name(column, value), label_width / 2);
}

// It has a line for each value of the partner or, without one, for each class.
Chart curve_chart(const Draft& draft, const RiskCurve& curve, std::size_t outcome, double highest) {
  const bool by_class = !curve.partner && curve.outcomes > 1;
  Chart chart{linear_axis(curve.values.front(), curve.values.back()),
              shortened(draft.labels.column_with_unit(draft.encoding.columns[curve.column].name), label_width),
              probability_axis(0, highest), by_class ? "Chance" : risk_title(draft, outcome_name(draft, outcome))};
  chart.histogram(curve.histogram.first_edge, curve.histogram.width, curve.histogram.shares);
  for (std::size_t i = 0; i < (curve.partner ? curve.partner_values.size() : curve.outcomes); ++i) {
    const RiskSeries& series = curve.partner ? curve.series(outcome, i) : curve.series(i);
    const std::string style = fmt::format("s{}", i % series_styles);
    const std::string name =
        curve.partner ? setting_name(draft, *curve.partner, curve.partner_values[i])
        : by_class    ? shortened(draft.labels.value(draft.model.response.target, outcome_name(draft, i)), label_width)
                      : "";
    chart.band(curve.values, column_of(series, &Risk::lower), column_of(series, &Risk::upper), style);
    chart.line(curve.values, column_of(series, &Risk::mean), style, name);
  }
  return chart;
}

void add_level_rows(const Draft& draft, const RiskCurve& curve, std::size_t outcome, std::vector<ForestRow>& rows) {
  for (std::size_t p = 0; p < std::max<std::size_t>(curve.partner_values.size(), 1); ++p) {
    for (std::size_t i = 0; i < curve.values.size(); ++i) {
      const Risk& risk = curve.series(outcome, p).risks[i];
      rows.push_back({curve.partner ? setting_name(draft, *curve.partner, curve.partner_values[p])
                                    : shortened(draft.column_name(curve.column), label_width),
                      curve.partner ? setting_name(draft, curve.column, curve.values[i])
                                    : shortened(draft.value_name(curve.column, curve.values[i]), label_width),
                      risk.mean, risk.lower, risk.upper, percent_text(risk.mean),
                      range_text(percent_text(risk.lower), percent_text(risk.upper))});
    }
  }
}

double observed_rate(const Draft& draft, std::size_t outcome) {
  const Dataset& data = draft.findings.study.data;
  return (data.response.has_classes() ? data.class_trials[outcome] : data.totals.events) / data.totals.trials;
}

Forest level_forest(const Draft& draft, std::vector<ForestRow> rows, std::size_t outcome) {
  const double rate = observed_rate(draft, outcome);
  const Axis axis = probability_axis(0, extent(rows, rate).second);
  return {std::move(rows), axis, rate, risk_title(draft, outcome_name(draft, outcome))};
}

View curves_view(Draft& draft) {
  double highest = 0;
  for (const RiskCurve& curve : draft.findings.risks.curves)
    highest = std::max(highest, curve.is_continuous ? highest_risk(curve) : 0);
  std::vector<View> panels;
  for (const RiskCurve& curve : draft.findings.risks.curves) {
    if (!curve.is_continuous) continue;
    const Chart chart = curve_chart(draft, curve, 0, highest);
    panels.push_back(draft.figure("risk-curve", chart.y_title + " against " + chart.x_title, chart)
                         .set("anchor", curve_anchor(curve)));
  }
  return panels.empty() ? View() : View{{"panels", panels}, {"few", panels.size() <= 2 || panels.size() == 4}};
}

std::vector<View> levels_views(Draft& draft) {
  std::vector<View> views;
  for (std::size_t outcome = 0; outcome < risk_classes(draft.model.response).size(); ++outcome) {
    std::vector<ForestRow> rows;
    bool is_cut = false;
    for (const RiskCurve& curve : draft.findings.risks.curves) {
      if (curve.is_continuous) continue;
      is_cut = is_cut || curve.values.size() < draft.encoding.columns[curve.column].levels.size();
      add_level_rows(draft, curve, outcome, rows);
    }
    if (rows.empty()) break;
    const Forest forest = level_forest(draft, std::move(rows), outcome);
    views.push_back(
        draft.figure("risks-by-level", forest.title, forest).set("levels_cut", is_cut).set("what", forest.title));
  }
  return views;
}

std::string change_name(const Draft& draft, const Effect& effect) {
  const std::string& column = draft.encoding.columns[effect.column].name;
  if (effect.from.empty() && effect.step) return draft.labels.amount(column, typeset(move_text(effect, label_width)));
  return shortened(draft.labels.value(column, effect.from), label_width / 2) + " to " +
         shortened(draft.labels.value(column, effect.to), label_width / 2);
}

ForestRow effect_row(const Draft& draft, const Effect& effect) {
  const auto [mean, lower, upper] = points_text(effect.change.mean, effect.change.lower, effect.change.upper);
  const std::string& outcome = effect.where.outcome;
  return {shortened(draft.column_name(effect.column), label_width),
          change_name(draft, effect) +
              (outcome.empty() ? "" : ", on " + shortened(draft.event_name(outcome), label_width / 2)),
          100 * effect.change.mean,
          100 * effect.change.lower,
          100 * effect.change.upper,
          typeset(mean),
          typeset(range_text(lower, upper))};
}

// A step from each row's own value says little of a risk that may turn, and so those columns have only their curves.
View effects_view(Draft& draft) {
  std::vector<Effect> effects = draft.findings.effects.effects;
  std::erase_if(effects, [&](const Effect& effect) { return may_turn(draft.encoding, effect.column); });
  if (effects.empty()) return {};
  std::vector<Effect> shown;
  ResultTable table({{"", "Column", Holds::heading},
                     {"", "Change", Holds::words},
                     {"", "Percentage points"},
                     {"", draft.level_text() + " interval"},
                     {"", Holds::upper}});
  for (const Effect* effect :
       greatest(effects, most_rows, [](const Effect& each) { return std::abs(each.change.mean); }))
    shown.push_back(*effect);
  for (const Effect& effect : effects) {
    const ForestRow row = effect_row(draft, effect);
    const auto [mean, lower, upper] = points_text(effect.change.mean, effect.change.lower, effect.change.upper);
    table.add({row.name, row.detail, mean, lower, upper});
  }
  return effects_figure(draft, "average-effects", shown)
      .set("effects_shown", std::to_string(shown.size()))
      .set("effects_of", total_if_cut(shown.size(), effects.size()))
      .set("as_table", draft.table("average-effects", table));
}

}  // namespace

std::string curve_anchor(const RiskCurve& curve) {
  return fmt::format("curve-{}{}", curve.column, curve.partner ? fmt::format("-{}", *curve.partner) : "");
}

View curve_figure(Draft& draft, const std::string& name, const RiskCurve& curve, std::size_t outcome) {
  const std::string by =
      draft.column_name(curve.column) + (curve.partner ? " and " + draft.column_name(*curve.partner) : "");
  const std::string title =
      (curve.is_continuous && !curve.partner && curve.outcomes > 1 ? "Chance of each outcome"
                                                                   : risk_title(draft, outcome_name(draft, outcome))) +
      ", by " + by;
  std::vector<ForestRow> rows;
  if (!curve.is_continuous) add_level_rows(draft, curve, outcome, rows);
  View view = curve.is_continuous ? draft.figure(name, title, curve_chart(draft, curve, outcome, highest_risk(curve)))
                                  : draft.figure(name, title, level_forest(draft, std::move(rows), outcome));
  const auto is_cut = [&](std::size_t column, std::size_t shown) {
    return shown < draft.encoding.columns[column].levels.size();
  };
  return view.set("what", title)
      .set("levels_cut", is_cut(curve.column, curve.values.size()) ||
                             (curve.partner && is_cut(*curve.partner, curve.partner_values.size())));
}

View effects_figure(Draft& draft, const std::string& name, std::span<const Effect> effects) {
  std::vector<ForestRow> rows;
  for (const Effect& effect : effects) rows.push_back(effect_row(draft, effect));
  const auto [least, most] = extent(rows, 0);
  const double margin = 0.04 * (most - least);
  const std::string title =
      fmt::format("Change in {}, percentage points", effects.front().where.outcome.empty() ? "risk" : "chance");
  return draft.figure(name, title, Forest{std::move(rows), linear_axis(least - margin, most + margin), 0, title});
}

View risk_view(Draft& draft) {
  const Findings& findings = draft.findings;
  if (findings.effects.effects.empty() && findings.risks.curves.empty()) return {};
  RiskEffort effort = findings.effects.effort;
  effort += findings.risks.effort;
  std::vector<View> pairs;
  for (const RiskCurve& curve : findings.risks.interactions) {
    pairs.push_back(
        curve_figure(draft, "interaction", curve, curve.modification.outcome).set("anchor", curve_anchor(curve)));
  }
  const std::size_t drawn = findings.risks.curves.size();
  return {{"pairs", pairs},
          {"pairs_shown", std::to_string(pairs.size())},
          {"pairs_of", total_if_cut(pairs.size(), interacting_columns(draft.encoding).size())},
          {"higher_order",
           std::ranges::any_of(draft.encoding.terms, [](const Term& term) { return term.variables.size() > 2; })},
          {"curves", curves_view(draft)},
          {"levels", levels_views(draft)},
          {"effects", effects_view(draft)},
          {"columns_shown", std::to_string(drawn)},
          {"columns_of", total_if_cut(drawn, movable_columns(draft.encoding).size())},
          {"sampled", effort.rows_sampled > 0 ? with_commas(effort.rows_sampled) : ""},
          {"centre_rows", effort.rows_at_centre > 0 ? with_commas(effort.rows_at_centre) : ""}};
}

}  // namespace bayeslogit::html
