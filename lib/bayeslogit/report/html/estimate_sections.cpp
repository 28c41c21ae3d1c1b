// The data, the prior, the odds ratios and the risks.
#include <fmt/core.h>

#include "bayeslogit/base/text.hpp"
#include "bayeslogit/math/normal.hpp"
#include "bayeslogit/report/effects_report.hpp"
#include "bayeslogit/report/html/sections.hpp"
#include "bayeslogit/report/model_text.hpp"
#include "bayeslogit/report/odds_ratios.hpp"
#include "bayeslogit/report/text_table.hpp"

namespace bayeslogit::html {
namespace {

constexpr std::size_t label_width = 120;  // of a name in a figure

std::string ratio(double log_ratio) { return typeset(ratio_text(log_ratio)); }

View column_view(const InputColumn& column, std::span<const LevelCount> counts, double trials) {
  const ColumnStats& spread = column.spread;
  const auto share = [](const std::string& value, double part) {
    return fmt::format("{} ({:.1f}%)", value, 100 * part);
  };
  View view{{"name", column.name}};
  std::vector<std::string> frequencies;
  if (column.is_categorical()) {
    constexpr std::size_t most_levels = 6;
    const auto& levels = column.levels;
    const auto trials_of = [&](const std::string& level) { return counts[&level - levels.data()].trials; };
    for (const std::string* level : greatest(levels, most_levels, trials_of))
      frequencies.push_back(share(*level, trials_of(*level) / trials));
    if (frequencies.size() < levels.size())
      frequencies.push_back(with_commas(levels.size() - frequencies.size()) + " rarer");
    return view.set("typical", listed(frequencies, frequencies.size())).set("range", counted(levels.size(), "level"));
  }
  if (spread.two_valued) {
    const double high = (spread.mean - spread.least) / spread.scale();
    frequencies = {share(rounded_text(spread.least, 10), 1 - high), share(rounded_text(spread.greatest, 10), high)};
    return view.set("typical", listed(frequencies)).set("range", "2 values");
  }
  // Everything is given to the third digit of the sd.
  const double last_place = std::floor(std::log10(spread.sd)) - 2;
  const auto brief = [&](double x) {
    return rounded_text(x,
                        static_cast<int>(std::clamp(std::floor(std::log10(std::abs(x))) + 1 - last_place, 2.0, 15.0)));
  };
  const auto full = [&](double x) {
    return last_place < 0 && last_place > -7 ? fixed(x, static_cast<int>(-last_place)) : brief(x);
  };
  return view.set("typical", fmt::format("{} ({})", full(spread.mean), full(spread.sd)))
      .set("range", range_text(brief(spread.least), brief(spread.greatest)));
}

std::string missing_text(const Table& table) {
  std::vector<std::string> missing_counts;
  for (const TableColumn& column : table.columns) {
    std::uint64_t count = 0;
    for (const auto& [token, times] : column.profile.missing_counts) count += times;
    if (count > 0 && !column.is_computed())
      missing_counts.push_back(fmt::format("{} ({})", column.name, counted(count, "row")));
  }
  return missing_counts.empty() ? "" : listed(missing_counts, 12);
}

View prior_row(const Encoding& encoding, const OddsRatio& row, const PriorTerm& prior, double level) {
  const TermScale& scale = prior.scale();
  const Term& term = encoding.terms[row.estimate->term];
  const double half = prior.standard_quantile((1 + level) / 2) * scale.sd *
                      std::pow(std::numbers::sqrt2, scale.contrasts.size()) * row.step;
  const double centre = scale.mean * row.step;
  std::string change = row.change;
  if (scale.size > 1 && term.variables.size() > 1) change = "each, such as " + change;
  if (scale.size > 1 && term.variables.size() == 1)
    change = scale.contrasts.empty() ? "each curve" : "between any two levels";
  return {{"name", term.name},
          {"change", change},
          {"median", centre == 0 ? "1" : ratio(centre)},
          {"bounds", range_text(ratio(centre - half), ratio(centre + half))}};
}

double clarity(const OddsRatio& row) { return std::abs(row.estimate->mean) / row.estimate->sd; }

ForestRow odds_row(const Encoding& encoding, const OddsRatio& row) {
  const Estimate& estimate = *row.estimate;
  const double lower = estimate.lower * row.step;
  const double upper = estimate.upper * row.step;
  return {shortened(encoding.terms[estimate.term].name, label_width),
          shortened(row.change, label_width),
          estimate.mean * row.step,
          lower,
          upper,
          ratio(estimate.mean * row.step),
          range_text(ratio(lower), ratio(upper))};
}

View odds_table_row(const Encoding& encoding, const OddsRatio& row) {
  const ForestRow texts = odds_row(encoding, row);
  return {{"name", encoding.terms[row.estimate->term].name},
          {"change", row.change},
          {"ratio", texts.estimate_text},
          {"bounds", texts.interval_text},
          {"p", probability_text(row.estimate->p_positive)}};
}

View curves_view(const Findings& findings) {
  double highest = 0;
  for (const RiskCurve& curve : findings.risks.curves) {
    if (curve.is_continuous && !curve.risks.empty())
      highest = std::max(highest, std::ranges::max(curve.risks, {}, &Risk::upper).upper);
  }
  std::vector<View> panels;
  for (const RiskCurve& curve : findings.risks.curves) {
    if (!curve.is_continuous || curve.values.empty()) continue;
    Chart chart(linear_axis(curve.values.front(), curve.values.back()),
                shortened(findings.study.model.encoding.columns[curve.column].name, label_width),
                probability_axis(0, highest), "Risk");
    const auto series = [&](double Risk::*member) {
      std::vector<double> values(curve.risks.size());
      std::ranges::transform(curve.risks, values.begin(), member);
      return values;
    };
    chart.histogram(curve.histogram);
    chart.band(curve.values, series(&Risk::lower), series(&Risk::upper));
    chart.line(curve.values, series(&Risk::mean), "s0");
    panels.push_back(chart.view());
  }
  return panels.empty() ? View() : View{{"panels", panels}, {"few", panels.size() <= 2 || panels.size() == 4}};
}

View levels_view(const Findings& findings) {
  std::vector<ForestRow> rows;
  bool is_cut = false;
  for (const RiskCurve& curve : findings.risks.curves) {
    if (curve.is_continuous) continue;
    const InputColumn& column = findings.study.model.encoding.columns[curve.column];
    is_cut = is_cut || curve.values.size() < column.levels.size();
    for (std::size_t i = 0; i < curve.values.size(); ++i) {
      const Risk& risk = curve.risks[i];
      const std::string value = column.is_categorical() ? column.levels[static_cast<std::size_t>(curve.values[i])]
                                                        : rounded_text(curve.values[i], 10);
      rows.push_back({shortened(column.name, label_width), shortened(value, label_width), risk.mean, risk.lower,
                      risk.upper, percent_text(risk.mean),
                      range_text(percent_text(risk.lower), percent_text(risk.upper))});
    }
  }
  if (rows.empty()) return {};
  const Totals& totals = findings.study.data.totals;
  const double rate = totals.events / totals.trials;
  return forest(rows, probability_axis(0, extent(rows, rate).second), rate, "Risk").set("levels_cut", is_cut);
}

View effects_view(const Findings& findings) {
  const std::vector<Effect>& effects = findings.effects.effects;
  std::vector<ForestRow> rows;
  for (const Effect* effect : greatest(effects, most_rows, [](const Effect& e) { return std::abs(e.change.mean); })) {
    const auto [mean, lower, upper] = points_text(effect->change);
    rows.push_back({shortened(findings.study.model.encoding.columns[effect->column].name, label_width),
                    move_text(*effect, label_width / 2), 100 * effect->change.mean, 100 * effect->change.lower,
                    100 * effect->change.upper, typeset(mean), typeset(range_text(lower, upper))});
  }
  const auto [least, most] = extent(rows, 0);
  const double margin = 0.04 * (most - least);
  return forest(rows, linear_axis(least - margin, most + margin), 0, "Change in risk, percentage points")
      .set("effects_shown", std::to_string(rows.size()))
      .set("effects_of", total_if_cut(rows.size(), effects.size()));
}

}  // namespace

View data_view(const Findings& findings) {
  const auto& [name, model, data] = findings.study;
  const Totals totals = model.training.totals();
  const bool has_counts = model.response.trials || model.response.weights;
  std::vector<View> columns;
  const std::vector<std::size_t> used = movable_columns(model.encoding);
  for (const std::size_t c : std::span(used).first(std::min(used.size(), most_rows)))
    columns.push_back(column_view(model.encoding.columns[c], data.level_counts[c], totals.trials));
  std::vector<std::string> constants;
  for (const ConstantColumn& constant : model.encoding.constants) constants.push_back(constant.name);
  const auto were = [](std::uint64_t count) {
    return count == 0 ? "none was" : with_commas(count) + (count == 1 ? " was" : " were");
  };
  return {{"events", with_commas(totals.events)},
          {"trials", counted(totals.trials, has_counts ? "trial" : "row")},
          {"rate", percent_text(totals.events / totals.trials)},
          {"read", counted(totals.rows_read, "row")},
          {"subset", model.training.subset ? model.training.subset->text : ""},
          {"excluded", were(totals.rows_excluded)},
          {"dropped", were(totals.rows_read - totals.rows_excluded - totals.rows_used)},
          {"any_dropped", totals.rows_used < totals.rows_read},
          {"any_missing", findings.study.data.totals.rows_with_missing > 0},
          {"used", were(totals.rows_used)},
          {"used_count", with_commas(totals.rows_used)},
          {"batches", model.training.is_updated() ? with_commas(model.training.batches.size()) : ""},
          {"missing", missing_text(data.table)},
          {"imputed", model.encoding.imputes && !missing_text(data.table).empty()},
          {"counted", has_counts},
          {"trials_column", model.response.trials.value_or("")},
          {"non_events", model.response.trials_are_non_events},
          {"proportions", model.response.holds_proportions},
          {"weights_column", model.response.weights.value_or("")},
          {"pooled", model.response.pooled},
          {"constants", constants.empty() ? "" : listed(constants, 12)},
          {"columns", columns},
          {"shown", std::to_string(columns.size())},
          {"of", total_if_cut(columns.size(), used.size())}};
}

std::string prior_sentence(const Model& model) {
  std::string text = prior_line(model).substr(std::string_view("Prior: ").size());
  for (std::size_t at = 0; (at = text.find('\n', at)) != std::string::npos;)
    text.replace(at, text.find_first_not_of(' ', at + 1) - at, " ");
  return std::string(trimmed(text));
}

View prior_view(const Findings& findings) {
  const Model& model = findings.study.model;
  if (model.prior.is_flat()) return {};
  const Prior prior = make_prior(model.prior, model.encoding, Layout(model.encoding));
  // One row for each term, with the clarity of its clearest coefficient.
  const std::vector<OddsRatio> ratios = typical_odds_ratios(model.encoding, findings.coefficients);
  std::vector<std::pair<const OddsRatio*, double>> terms;
  for (const OddsRatio& row : ratios) {
    if (terms.empty() || terms.back().first->estimate->term != row.estimate->term) terms.emplace_back(&row, 0);
    terms.back().second = std::fmax(terms.back().second, clarity(row));
  }
  std::vector<View> rows;
  for (const auto* term : greatest(terms, most_rows, [](const auto& each) { return each.second; }))
    rows.push_back(
        prior_row(model.encoding, *term->first, *prior.terms()[term->first->estimate->term], findings.level));
  const TermPrior& intercept = model.prior.terms.front();
  return {{"text", prior_sentence(model)},
          {"raw", intercept.is_raw()},
          {"intercept_mean", rounded_text(intercept.mean, 6)},
          {"intercept_sd", rounded_text(prior.terms().front()->scale().sd, 6)},
          {"rows", rows},
          {"shown", std::to_string(rows.size())},
          {"of", total_if_cut(rows.size(), terms.size())}};
}

View odds_view(const Findings& findings) {
  const Encoding& encoding = findings.study.model.encoding;
  const std::vector<OddsRatio> ratios = typical_odds_ratios(encoding, findings.coefficients);
  if (ratios.empty()) return {};
  std::vector<ForestRow> plotted;
  std::vector<View> rows;
  for (const OddsRatio* row : greatest(ratios, most_rows, clarity)) {
    plotted.push_back(odds_row(encoding, *row));
    rows.push_back(odds_table_row(encoding, *row));
  }
  // One wild interval is not allowed to squeeze the others out of sight.
  std::vector<double> reaches(plotted.size());
  std::ranges::transform(plotted, reaches.begin(),
                         [](const ForestRow& row) { return std::max(-row.lower, row.upper); });
  std::ranges::sort(reaches);
  const double limit = std::max(std::log(100), 2 * reaches[reaches.size() / 2]);
  const auto [least, most] = extent(plotted, 0);
  const Axis axis =
      ratio_axis(std::max(std::min(least, -most / 4), -limit), std::min(std::max(most, -least / 4), limit));

  std::vector<View> all;
  for (const OddsRatio& row : std::span(ratios).first(rows.size() < ratios.size() ? ratios.size() : 0))
    all.push_back(odds_table_row(encoding, row));
  const bool is_curved = std::ranges::any_of(encoding.variables, [](const Variable& v) {
    return v.transform == Transform::power || v.transform == Transform::spline;
  });
  return {{"plot", forest(plotted, axis, 0, "Odds ratio (log scale)")},
          {"clipped", least < axis.least || most > axis.greatest},
          {"curved", is_curved},
          {"rows", rows},
          {"shown", std::to_string(rows.size())},
          {"of", total_if_cut(rows.size(), ratios.size())},
          {"all", all.empty() ? View() : View{{"rows", all}}}};
}

View side_by_side_view(const Findings& findings) {
  constexpr std::size_t most_models = 4;
  const auto models = std::span(findings.models).first(std::min(findings.models.size(), most_models));
  std::vector<std::pair<std::string, std::string>> labels;
  std::vector<std::vector<View>> cells;
  std::vector<std::string> names;
  for (const auto& [name, model, curve] : models) {
    if (static_cast<std::size_t>(model.posterior.gaussian.size()) > most_rows) return {};
    const std::vector<Estimate> estimates =
        estimate_coefficients(model.encoding, model.posterior, findings.level, Context::serial());
    for (const OddsRatio& row : typical_odds_ratios(model.encoding, estimates)) {
      const std::pair label{model.encoding.terms[row.estimate->term].name, row.change};
      const std::size_t place = std::ranges::find(labels, label) - labels.begin();
      if (place == labels.size()) {
        labels.push_back(label);
        cells.emplace_back(models.size(), View{{"ratio", false}});
      }
      cells[place][names.size()] = odds_table_row(model.encoding, row);
    }
    names.push_back(name);
  }
  std::vector<View> rows;
  for (std::size_t i = 0; i < labels.size(); ++i)
    rows.push_back({{"name", labels[i].first}, {"change", labels[i].second}, {"cells", cells[i]}});
  return rows.empty() ? View()
                      : View{{"names", names}, {"rows", rows}, {"cut", models.size() < findings.models.size()}};
}

View risk_view(const Findings& findings) {
  if (findings.effects.effects.empty()) return {};
  RiskEffort effort = findings.effects.effort;
  effort += findings.risks.effort;
  const std::size_t drawn = findings.risks.curves.size();
  return {{"curves", curves_view(findings)},
          {"levels", levels_view(findings)},
          {"effects", effects_view(findings)},
          {"columns_shown", std::to_string(drawn)},
          {"columns_of", total_if_cut(drawn, movable_columns(findings.study.model.encoding).size())},
          {"sampled", effort.rows_sampled > 0 ? with_commas(effort.rows_sampled) : ""},
          {"centre_rows", effort.rows_at_centre > 0 ? with_commas(effort.rows_at_centre) : ""}};
}

}  // namespace bayeslogit::html
