// Risk curves, risks by level, interactions and average effects.
#include <fmt/format.h>
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {

namespace {

double highest_risk(const RiskCurve& curve) {
  double highest = 0;
  for (const RiskSeries& series : curve.all_series)
    highest = std::max(highest, std::ranges::max(series.risks, {}, &Risk::upper).upper);
  return highest;
}

std::string outcome_name(const Draft& draft, std::size_t outcome) {
  return risk_classes(draft.model.response)[outcome];
}

std::string risk_title(const Draft& draft, std::size_t outcome) {
  return shortened(capitalised(draft.probability_name(outcome_name(draft, outcome))), label_width / 2);
}

Setting curve_setting(const Draft& draft, const RiskCurve& curve, std::size_t index, bool of_partner = false) {
  return {draft.column_name(of_partner ? *curve.partner : curve.column),
          curve_value_name(draft, curve, index, of_partner)};
}

Setting class_setting(const Draft& draft, std::size_t outcome) {
  const std::string& target = draft.model.response.target;
  return {draft.labels.column(target), draft.labels.value(target, outcome_name(draft, outcome))};
}

// It has a line for each value of the partner or, without one, for each class.
Chart curve_chart(const Draft& draft, const RiskCurve& curve, std::size_t outcome, double highest) {
  const bool by_class = !curve.partner && curve.outcomes > 1;
  Chart frame{linear_axis(curve.values.front(), curve.values.back()),
              shortened(draft.labels.column_with_unit(draft.encoding.columns[curve.column].name), label_width),
              probability_axis(0, highest), by_class ? "Probability" : risk_title(draft, outcome)};
  frame.histogram(curve.histogram.first_edge, curve.histogram.width, curve.histogram.shares);
  std::vector<CurvePoint> points;
  for (std::size_t s = 0; s < (curve.partner ? curve.partner_values.size() : curve.outcomes); ++s) {
    const std::vector<Risk>& risks = (curve.partner ? curve.series(outcome, s) : curve.series(s)).risks;
    std::vector<Setting> line;
    if (curve.partner || by_class)
      line.push_back(by_class ? class_setting(draft, s) : curve_setting(draft, curve, s, true));
    for (std::size_t i = 0; i < risks.size(); ++i)
      points.push_back({"", settings_label(line), curve.values[i], risks[i].mean, risks[i].lower, risks[i].upper});
  }
  return curve_panels(draft, frame, points).front();
}

// Without an `outcome`, it has every class.
void add_level_rows(const Draft& draft, const RiskCurve& curve, std::optional<std::size_t> outcome,
                    std::vector<ForestRow>& rows) {
  for (std::size_t p = 0; p < std::max<std::size_t>(curve.partner_values.size(), 1); ++p) {
    for (std::size_t i = 0; i < curve.values.size(); ++i) {
      for (std::size_t k = outcome.value_or(0); k <= outcome.value_or(curve.outcomes - 1); ++k) {
        std::vector<Setting> settings{curve_setting(draft, curve, i)};
        if (curve.partner) settings.insert(settings.begin(), curve_setting(draft, curve, p, true));
        if (!outcome) settings.push_back(class_setting(draft, k));
        rows.push_back(risk_row(settings, curve.series(k, p).risks[i]));
      }
    }
  }
}

Forest level_forest(const Draft& draft, std::vector<ForestRow> rows, std::optional<std::size_t> outcome) {
  if (!outcome) return risk_forest(draft, std::move(rows), "Probability of each outcome", std::nullopt);
  const Dataset& data = draft.findings.study.data;
  const double events = data.response.has_classes() ? data.class_trials[*outcome] : data.totals.events;
  return risk_forest(draft, std::move(rows), risk_title(draft, *outcome), events / data.totals.trials);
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

// A row for each level, and a column for each class.
ResultTable class_table(const Draft& draft, std::span<const RiskCurve* const> curves) {
  std::vector<ResultField> fields{{"", "Column", Holds::heading}, {"", "Level", Holds::words}};
  for (std::size_t k = 0; k < curves.front()->outcomes; ++k)
    fields.insert(fields.end(),
                  {{"", class_setting(draft, k).value, percent_text}, {"", Holds::lower}, {"", Holds::upper}});
  ResultTable table(std::move(fields));
  for (const RiskCurve* curve : curves) {
    for (std::size_t i = 0; i < curve->values.size(); ++i) {
      std::vector<ResultValue> row{draft.column_name(curve->column), curve_value_name(draft, *curve, i)};
      for (const RiskSeries& series : curve->all_series)
        row.insert(row.end(), {series.risks[i].mean, series.risks[i].lower, series.risks[i].upper});
      table.add(std::move(row));
    }
  }
  return table;
}

View levels_view(Draft& draft) {
  const std::optional<std::size_t> outcome =
      draft.model.response.has_classes() ? std::nullopt : std::optional<std::size_t>(0);
  std::vector<const RiskCurve*> curves;
  std::vector<ForestRow> rows;
  bool is_cut = false;
  for (const RiskCurve& curve : draft.findings.risks.curves) {
    if (curve.is_continuous) continue;
    curves.push_back(&curve);
    is_cut = is_cut || curve.values.size() < draft.encoding.columns[curve.column].levels.size();
    add_level_rows(draft, curve, outcome, rows);
  }
  if (rows.empty()) return {};
  const Forest forest = level_forest(draft, std::move(rows), outcome);
  return draft.figure("risks-by-level", forest.title, forest)
      .set("levels_cut", is_cut)
      .set("what", forest.title)
      .set("by_class", outcome ? View() : draft.table("risks-by-level", class_table(draft, curves)));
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
    const ForestRow row = effect_row(draft, effect, Scale::difference);
    const auto [mean, lower, upper] = effect_texts(effect.change, Scale::difference);
    table.add({row.name, row.detail, mean, lower, upper});
  }
  const Forest forest = effect_forest(draft, shown, Scale::difference);
  return draft.figure("average-effects", forest.title, forest)
      .set("effects_shown", std::to_string(shown.size()))
      .set("effects_of", total_if_cut(shown.size(), effects.size()))
      .set("as_table", draft.table("average-effects", table, SIZE_MAX));
}

}  // namespace

std::string curve_value_name(const Draft& draft, const RiskCurve& curve, std::size_t index, bool of_partner) {
  const std::size_t column = of_partner ? *curve.partner : curve.column;
  const std::vector<std::string>& names = of_partner ? curve.partner_names : curve.value_names;
  if (names.empty() || names[index].empty())
    return draft.value_name(column, (of_partner ? curve.partner_values : curve.values)[index]);
  return names[index].starts_with("such") ? names[index]
                                          : draft.labels.amount(draft.encoding.columns[column].name, names[index]);
}

std::string curve_anchor(const RiskCurve& curve) {
  if (!curve.partner && !curve.is_continuous) return "levels";
  return fmt::format("curve-{}{}", curve.column, curve.partner ? fmt::format("-{}", *curve.partner) : "");
}

View curve_figure(Draft& draft, const std::string& name, const RiskCurve& curve, std::size_t outcome) {
  const std::string by =
      draft.column_name(curve.column) + (curve.partner ? " and " + draft.column_name(*curve.partner) : "");
  const std::string title = (curve.is_continuous && !curve.partner && curve.outcomes > 1 ? "Probability of each outcome"
                                                                                         : risk_title(draft, outcome)) +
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
          {"levels", levels_view(draft)},
          {"effects", effects_view(draft)},
          {"columns_shown", std::to_string(drawn)},
          {"columns_of", total_if_cut(drawn, movable_columns(draft.encoding).size())},
          {"sampled", effort.rows_sampled > 0 ? with_commas(effort.rows_sampled) : ""},
          {"centre_rows", effort.rows_at_centre > 0 ? with_commas(effort.rows_at_centre) : ""}};
}

}  // namespace bayeslogit::html
