// Risk curves, risks by level, interactions and average effects.
#include <fmt/format.h>

#include "bayeslogit/output/html/sections.hpp"

namespace bayeslogit::html {

namespace {

double highest_risk(const RiskCurve& curve) {
  double highest = 0;
  for (const RiskSeries& series : curve.all_series)
    highest = std::max(highest, std::ranges::max(series.risks, {}, &Risk::upper).upper);
  return highest;
}

std::string risk_title(const Draft& draft, std::size_t outcome) {
  return shortened(capitalised(draft.probability_name(risk_classes(draft.model.response)[outcome])), label_width / 2);
}

Setting curve_setting(const Draft& draft, const RiskCurve& curve, std::size_t index, bool of_partner = false) {
  return {draft.column_name(of_partner ? *curve.partner : curve.column),
          draft.curve_value_name(curve, index, of_partner)};
}

Setting class_setting(const Draft& draft, std::size_t outcome) {
  const std::string& target = draft.model.response.target;
  return {draft.labels.column(target), draft.labels.value(target, risk_classes(draft.model.response)[outcome])};
}

// Whether a column with many levels shows only some of them.
bool lacks_levels(const Draft& draft, const RiskCurve& curve) {
  const std::vector<InputColumn>& columns = draft.encoding.columns;
  return curve.values.size() < columns[curve.column].levels.size() ||
         (curve.partner && curve.partner_values.size() < columns[*curve.partner].levels.size());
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
Forest level_forest(const Draft& draft, std::span<const RiskCurve> curves, std::optional<std::size_t> outcome) {
  std::vector<ForestRow> rows;
  for (const RiskCurve& curve : curves) {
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
  if (!outcome) return risk_forest(draft, std::move(rows), "Probability of each outcome", std::nullopt);
  const Dataset& data = draft.findings.study.data;
  const double events = data.response.has_classes() ? data.class_trials[*outcome] : data.totals.events;
  return risk_forest(draft, std::move(rows), risk_title(draft, *outcome), events / data.totals.trials);
}

View curves_view(Draft& draft, const std::vector<RiskCurve>& curves) {
  if (curves.empty()) return {};
  const double highest = std::ranges::max(mapped(curves, highest_risk));
  const auto panel = [&](const RiskCurve& curve) -> View {
    const Chart chart = curve_chart(draft, curve, 0, highest);
    return draft.figure("risk-curve", chart.y_title + " against " + chart.x_title, chart)
        .set("anchor", curve_anchor(curve));
  };
  return {{"panels", mapped(curves, panel)}, {"few", curves.size() <= 2 || curves.size() == 4}};
}

// A row for each level, and a column for each class.
ResultTable class_table(const Draft& draft, std::span<const RiskCurve> curves) {
  std::vector<ResultField> fields{{"", "Column", Holds::heading}, {"", "Level", Holds::words}};
  for (std::size_t k = 0; k < curves.front().outcomes; ++k)
    fields.insert(fields.end(),
                  {{"", class_setting(draft, k).value, percent_text}, {"", Holds::lower}, {"", Holds::upper}});
  ResultTable table(std::move(fields));
  for (const RiskCurve& curve : curves) {
    for (std::size_t i = 0; i < curve.values.size(); ++i) {
      std::vector<ResultValue> row{draft.column_name(curve.column), draft.curve_value_name(curve, i)};
      for (const RiskSeries& series : curve.all_series)
        row.insert(row.end(), {series.risks[i].mean, series.risks[i].lower, series.risks[i].upper});
      table.add(std::move(row));
    }
  }
  return table;
}

View levels_view(Draft& draft, const std::vector<RiskCurve>& curves) {
  if (curves.empty()) return {};
  const bool by_class = draft.model.response.has_classes();
  const Forest forest = level_forest(draft, curves, by_class ? std::nullopt : std::optional<std::size_t>(0));
  return draft.figure("risks-by-level", forest.title, forest)
      .set({{"what", forest.title},
            {"levels_cut",
             std::ranges::any_of(curves, [&](const RiskCurve& each) { return lacks_levels(draft, each); })},
            {"by_class", by_class ? draft.table("risks-by-level", class_table(draft, curves)) : View()}});
}

// A step from each row's own value says little of a risk that may turn, and so those columns have only their curves.
View effects_view(Draft& draft) {
  const std::vector<Effect> effects = filtered(
      draft.findings.effects.effects, [&](const Effect& each) { return !may_turn(draft.encoding, each.column); });
  if (effects.empty()) return {};
  ResultTable table({{"", "Column", Holds::heading},
                     {"", "Change", Holds::words},
                     {"", "Percentage points"},
                     {"", draft.level_text() + " interval"},
                     {"", Holds::upper}});
  for (const Effect& effect : effects) {
    const ForestRow row = effect_row(draft, effect, Scale::difference);
    const auto [mean, lower, upper] = effect_texts(effect.change, Scale::difference);
    table.add({row.name, row.detail, mean, lower, upper});
  }
  const Forest forest = effect_forest(draft, greatest(effects, effect_size, most_rows), Scale::difference);
  return draft.figure("average-effects", forest.title, forest)
      .set({{"cut", cut_view(most_rows, effects.size())},
            {"as_table", draft.table("average-effects", table, SIZE_MAX)}});
}

}  // namespace

std::string curve_anchor(const RiskCurve& curve) {
  if (!curve.partner && !curve.is_continuous) return "levels";
  return fmt::format("curve-{}{}", curve.column, curve.partner ? fmt::format("-{}", *curve.partner) : "");
}

View curve_figure(Draft& draft, const std::string& name, const RiskCurve& curve, std::size_t outcome) {
  const bool by_class = curve.is_continuous && !curve.partner && curve.outcomes > 1;
  const std::string title = (by_class ? "Probability of each outcome" : risk_title(draft, outcome)) + ", by " +
                            draft.column_name(curve.column) +
                            (curve.partner ? " and " + draft.column_name(*curve.partner) : "");
  View view = curve.is_continuous ? draft.figure(name, title, curve_chart(draft, curve, outcome, highest_risk(curve)))
                                  : draft.figure(name, title, level_forest(draft, {&curve, 1}, outcome));
  return view.set({{"what", title}, {"levels_cut", lacks_levels(draft, curve)}, {"anchor", curve_anchor(curve)}});
}

View risk_view(Draft& draft) {
  const RiskCurves& risks = draft.findings.risks;
  if (draft.findings.effects.effects.empty() && risks.curves.empty()) return {};
  RiskEffort effort = draft.findings.effects.effort;
  effort += risks.effort;
  const auto pair = [&](const RiskCurve& curve) {
    return curve_figure(draft, "interaction", curve, curve.modification.outcome);
  };
  const auto is_higher_order = [](const Term& term) { return term.variables.size() > 2; };
  return {{"pairs", mapped(risks.interactions, pair)},
          {"pairs_cut", cut_view(risks.interactions.size(), interacting_columns(draft.encoding).size())},
          {"higher_order", std::ranges::any_of(draft.encoding.terms, is_higher_order)},
          {"curves", curves_view(draft, filtered(risks.curves, std::mem_fn(&RiskCurve::is_continuous)))},
          {"levels", levels_view(draft, filtered(risks.curves, std::not_fn(&RiskCurve::is_continuous)))},
          {"effects", effects_view(draft)},
          {"columns_cut", cut_view(risks.curves.size(), movable_columns(draft.encoding).size())},
          {"sampled", effort.rows_sampled > 0 ? effort.rows_sampled : View()},
          {"centre_rows", effort.rows_at_centre > 0 ? effort.rows_at_centre : View()}};
}

}  // namespace bayeslogit::html
