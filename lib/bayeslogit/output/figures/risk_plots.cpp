// Figures of risks and of effects.
#include <map>
#include <set>

#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/output/figures/plots.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t most_panels = 60;
constexpr std::size_t most_forest_rows = 600;
constexpr std::size_t most_unsorted_levels = 12;

void require_at_most(std::size_t count, std::size_t most, std::string_view parts) {
  if (count > most)
    fail(Fault::usage, "{} would have {} {}, and can have {}. Ask for fewer values or subgroups.", Option{"plot"},
         with_commas(count), parts, most);
}

std::size_t place_among(std::vector<std::string>& names, const std::string& name) {
  add_once(names, name);
  return index_of(names, name);
}

// In the reader's words: the columns that are set, but for any range; the subgroup; and the class.
std::vector<Setting> named_settings(const Naming& naming, const Circumstances& where,
                                    std::optional<std::size_t> range = {}) {
  std::vector<Setting> settings = where.at;
  if (range) settings.erase(settings.begin() + static_cast<std::ptrdiff_t>(*range));
  append(settings, where.by);
  if (!where.outcome.empty()) settings.push_back({naming.model.response.target, where.outcome});
  for (auto& [column, value] : settings) {
    const Labels& labels = naming.labels;
    value = labels.has_value(column, value) || value == missing_level ? labels.value(column, value)
                                                                      : labels.amount(column, value);
    column = labels.column(column);
  }
  return settings;
}

std::string change_name(const Naming& naming, const Effect& effect) {
  const std::string& column = naming.encoding.columns[effect.column].name;
  if (effect.from.empty() && effect.step) return naming.labels.amount(column, typeset(move_text(effect, label_width)));
  return range_text(shortened(naming.labels.value(column, effect.from), label_width / 2),
                    shortened(naming.labels.value(column, effect.to), label_width / 2));
}

// One result along a range.
struct RangedRow {
  const Circumstances* where;
  std::vector<Setting> settings;
  ForestRow row;
};

// `frame` lacks its x axis.
std::vector<Chart> range_panels(const Naming& naming, Chart frame, std::size_t range,
                                std::span<const RangedRow> results) {
  std::set<std::string> firsts;
  for (const RangedRow& each : results) firsts.insert(each.settings.empty() ? "" : each.settings.front().value);
  const std::size_t coloured = !results.front().settings.empty() && firsts.size() <= series_styles ? 1 : 0;
  std::vector<CurvePoint> points;
  for (const auto& [where, settings, row] : results) {
    points.push_back({settings_label(std::span(settings).subspan(coloured)),
                      settings_label(std::span(settings).first(coloured)),
                      read_number(where->at[range].value, '.').value, row.estimate, row.lower, row.upper});
  }
  std::ranges::stable_sort(points, {}, &CurvePoint::x);
  frame.x = linear_axis(points.front().x, points.back().x);
  frame.x_title = shortened(naming.labels.column_with_unit(results.front().where->at[range].column), label_width);
  return curve_panels(naming, frame, points);
}

// Many levels of one variable, such as states, are easiest to compare in the order of their estimates. Numbers and
// their bins have an order of their own.
void arrange_forest(Forest& forest, const Circumstances& first, bool may_sort) {
  require_at_most(forest.rows.size(), most_forest_rows, "rows");
  if (!may_sort || first.at.size() + first.by.size() != 1 || !first.outcome.empty()) return;
  const std::string& value = (first.at.empty() ? first.by : first.at).front().value;
  if (value.find_first_of("0123456789") != value.find_first_not_of("<-") && forest.rows.size() > most_unsorted_levels)
    std::ranges::stable_sort(forest.rows, std::greater(), &ForestRow::estimate);
}

}  // namespace

std::vector<Chart> curve_panels(const Naming& naming, const Chart& frame, std::span<const CurvePoint> points) {
  std::vector<std::string> headings;
  std::vector<std::string> lines;
  std::map<std::pair<std::size_t, std::size_t>, std::vector<CurvePoint>> curves;
  for (const CurvePoint& point : points)
    curves[{place_among(headings, point.panel), place_among(lines, point.line)}].push_back(point);
  require_at_most(headings.size(), most_panels, "panels");
  std::vector<Chart> panels(headings.size(), frame);
  for (const auto& [place, curve] : curves) {
    const std::vector<double> x = mapped(curve, &CurvePoint::x);
    Chart& chart = panels[place.first];
    chart.heading = headings[place.first];
    chart.note = "Bands are pointwise " + naming.interval_text() + "s.";
    chart.band(x, mapped(curve, &CurvePoint::lower), mapped(curve, &CurvePoint::upper), series_style(place.second));
    chart.line(x, mapped(curve, &CurvePoint::estimate), series_style(place.second), lines[place.second]);
  }
  return panels;
}

std::string settings_label(std::span<const Setting> settings) {
  const auto cut = [](const std::string& name) { return shortened(name, label_width / 2); };
  return joined(mapped(settings, [&](const Setting& each) { return cut(each.column) + " = " + cut(each.value); }),
                ", ");
}

ForestRow forest_row(std::string name, std::string detail, std::array<double, 3> values,
                     const std::function<std::string(double)>& text) {
  const auto [mean, lower, upper] = values;
  return {std::move(name), std::move(detail), mean, lower, upper, text(mean), range_text(text(lower), text(upper))};
}

ForestRow risk_row(std::span<const Setting> settings, const Risk& risk) {
  ForestRow row = forest_row("All rows", "", {risk.mean, risk.lower, risk.upper}, percent_text);
  if (settings.size() == 1) {
    row.name = shortened(settings.front().column, label_width);
    row.detail = shortened(settings.front().value, label_width);
  } else if (!settings.empty()) {
    row.name = settings_label(settings.first(settings.size() - 1));
    row.detail = settings_label(settings.last(1));
  }
  return row;
}

Forest risk_forest(const Naming& naming, std::vector<ForestRow> rows, const std::string& title,
                   std::optional<double> rate) {
  const auto [least, most] = extent(rows, rate.value_or(rows.front().estimate));
  return {std::move(rows), probability_axis(rate ? 0 : least, most), rate, title, naming.estimate_title()};
}

ForestRow effect_row(const Naming& naming, const Effect& effect, Scale scale) {
  const Risk& change = effect.change;
  const std::string settings = settings_label(named_settings(naming, effect.where));
  const auto [centre, lower, upper] = effect_texts(change, scale);
  const auto placed = [&](double x) { return scale == Scale::difference ? 100 * x : std::log(x); };
  return {shortened(naming.column_name(effect.column), label_width),
          change_name(naming, effect) + (settings.empty() ? "" : ", for " + settings),
          placed(scale == Scale::difference ? change.mean : change.median),
          placed(change.lower),
          placed(change.upper),
          typeset(centre),
          range_text(typeset(lower), typeset(upper))};
}

Forest effect_forest(const Naming& naming, std::span<const Effect> effects, Scale scale) {
  constexpr std::array titles{"Change in probability, percentage points", "Ratio of probabilities (log scale)",
                              "Odds ratio (log scale)"};
  std::vector<ForestRow> rows = mapped(effects, [&](const Effect& each) { return effect_row(naming, each, scale); });
  const auto [least, most] = extent(rows, 0);
  const double margin = 0.04 * (most - least);
  return {std::move(rows),
          scale == Scale::difference ? linear_axis(least - margin, most + margin) : ratio_axis(least, most), 0,
          titles[static_cast<std::size_t>(scale)], naming.estimate_title()};
}

std::string risks_svg(const Naming& naming, const AverageRisks& risks, const std::string& heading) {
  const Circumstances& first = risks.risks.front().where;
  const std::string title =
      first.outcome.empty() ? shortened(capitalised(naming.probability_name("")), label_width) : "Probability";
  std::vector<RangedRow> results;
  std::vector<ForestRow> rows;
  for (const AverageRisk& each : risks.risks) {
    std::vector<Setting> settings = named_settings(naming, each.where, risks.range);
    rows.emplace_back(risk_row(settings, each.risk)).observed = each.observed;
    results.push_back({&each.where, std::move(settings), rows.back()});
  }
  if (risks.range) {
    const Chart frame{.y = probability_axis(0, extent(rows, 0).second), .y_title = title};
    return svg_file(range_panels(naming, frame, *risks.range, results), title, heading);
  }
  Forest forest = risk_forest(naming, std::move(rows), title, std::nullopt);
  arrange_forest(forest, first, true);
  return svg_file(forest, title, heading);
}

std::string effects_svg(const Naming& naming, const Effects& effects, Scale scale, const std::string& heading) {
  if (effects.effects.empty()) fail(Fault::usage, "the model has no effects for {} to draw.", Option{"plot"});
  const Effect& first = effects.effects.front();
  const auto move_of = [&](const Effect& effect) {
    return Setting{"change", naming.column_name(effect.column) + " " + change_name(naming, effect)};
  };
  const bool has_one_move =
      std::ranges::all_of(effects.effects, [&](const Effect& effect) { return move_of(effect) == move_of(first); });
  Forest forest = effect_forest(naming, effects.effects, scale);
  if (!effects.range) {
    arrange_forest(forest, first.where, has_one_move);
    return svg_file(forest, forest.title, heading);
  }
  std::vector<RangedRow> results;
  for (const Effect& effect : effects.effects) {
    std::vector<Setting> settings = named_settings(naming, effect.where, effects.range);
    if (!has_one_move) settings.push_back(move_of(effect));
    results.push_back({&effect.where, std::move(settings), forest.rows[results.size()]});
  }
  const auto [least, most] = extent(forest.rows, 0);
  const Chart frame{
      .y = scale == Scale::difference ? rounded_axis(least, most) : forest.axis,
      .y_title = (has_one_move ? shortened(move_of(first).value, label_width / 2) + ": " : "") + forest.title};
  std::vector<Chart> panels = range_panels(naming, frame, *effects.range, results);
  for (Chart& chart : panels) chart.guide(0);
  return svg_file(panels, forest.title, heading);
}

}  // namespace bayeslogit
