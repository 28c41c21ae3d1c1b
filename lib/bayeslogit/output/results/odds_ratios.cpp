#include "bayeslogit/output/results/odds_ratios.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <numbers>
#include "bayeslogit/analysis/effects/effects.hpp"
#include "bayeslogit/data/design/encoder.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

std::string value_label(const InputColumn& column, double value, const Labels& labels) {
  return labels.value(column.name, column.is_categorical() ? value_text(column, value) : fmt::format("{:.10g}", value));
}

std::string versus(const InputColumn& column, double from, double to, const Labels& labels) {
  const std::string text = value_label(column, to, labels) + " vs " + value_label(column, from, labels);
  return column.is_categorical() || column.spread.two_valued ? text : labels.amount(column.name, text);
}

std::string two_values(const ColumnStats& spread) {
  return fmt::format("{:.10g} vs {:.10g}", spread.greatest, spread.least);
}

// A spline's terms go by the spline's name, and a polynomial's by its column's.
std::string contrast_name(const Encoding& encoding, const Contrast& contrast, const Labels& labels,
                          bool is_for_reader) {
  std::vector<std::string> parts;
  for (const Change& change : contrast.changes) {
    const bool by_column =
        change.kind == Change::Kind::interval && (is_for_reader || !encoding.is_spline(change.variable));
    parts.push_back(by_column ? labels.column(encoding.column_of(change.variable).name)
                              : labels.variable(encoding, change.variable));
  }
  return joined(parts, is_for_reader ? " × " : ":");
}

std::string where_text(const Encoding& encoding, const Contrast& contrast, const Labels& labels, std::size_t most,
                       std::size_t width) {
  std::vector<std::string> parts;
  for (const auto& [variable, value] : contrast.held) {
    const InputColumn& column = encoding.column_of(variable);
    const bool is_amount = !column.is_categorical() && !column.spread.two_valued;
    const std::string text = is_amount
                                 ? labels.amount(column.name, fmt::format("{:.10g}", round_value(column.spread, value)))
                                 : value_label(column, value, labels);
    parts.push_back(shortened(labels.column(column.name), width) + " = " + shortened(text, width));
  }
  if (parts.size() > most) {
    const std::size_t others = parts.size() - most + 1;
    parts.resize(most);
    parts.back() = fmt::format("{} more", others);
  }
  return parts.empty() ? "" : "at " + joined(parts, ", ");
}

// A power of ten at which the odds ratio is neither 1.00 nor astronomical.
double readable_step(double size, const ColumnStats& spread) {
  const double range = spread.greatest - spread.least;
  int power = 0;
  const auto step = [&] { return std::pow(10.0, power); };
  while (size * step() < 0.01 && 10 * step() <= range) ++power;
  while (step() > range || (size * step() > 3 && step() > spread.sd)) --power;
  return step();
}

// `size` is typical of the log odds ratios of the row's term.
void describe_interaction(const Encoding& encoding, double size, std::size_t width, OddsRatio& row) {
  std::vector<std::string> parts;
  bool numeric = false;
  for (const auto& [v, kind, from, to] : row.contrast->changes) {
    numeric = numeric || kind == Change::Kind::unit;
    if (kind == Change::Kind::level) parts.push_back(shortened(value_text(encoding.column_of(v), to), width));
    if (kind == Change::Kind::interval) parts.push_back(versus(encoding.column_of(v), from, to, {}));
  }
  row.change = joined(parts, ", ");
  while (numeric && size > 0 && size * row.step < 0.01) row.step *= 10;
  while (numeric && size * row.step > 5) row.step /= 10;
  if (numeric) row.change += fmt::format("{}per {}", parts.empty() ? "" : ", ", with_commas(row.step));
}

void describe_main_effect(const Encoding& encoding, double size, std::size_t width, OddsRatio& row) {
  const auto [v, kind, from, to] = row.contrast->changes.front();
  const InputColumn& column = encoding.column_of(v);
  const ColumnStats& spread = encoding.variables[v].spread;
  if (kind == Change::Kind::level) {
    row.change = shortened(value_text(column, to), width) + " vs " + shortened(column.levels.front(), width);
  } else if (kind == Change::Kind::interval) {
    row.change = versus(column, from, to, {});
  } else {
    row.step = spread.two_valued ? spread.scale() : readable_step(size, spread);
    row.change = spread.two_valued ? two_values(spread) : "per " + with_commas(row.step);
  }
}

}  // namespace

std::pair<std::string, double> typical_step(const Encoding& encoding, std::size_t variable, const Labels& labels) {
  const Transform transform = encoding.variables[variable].transform;
  const ColumnStats& spread = encoding.variables[variable].spread;
  const InputColumn& column = encoding.column_of(variable);
  if (transform == Transform::missing) return {"missing vs not", 1};
  if (encoding.variables[variable].polynomial) return {"per 2 sd of its curve", spread.scale()};
  if (column.spread.two_valued && spread.two_valued) {
    const bool rises = variable_value(encoding, encoding.variables[variable], column.spread.greatest) >
                       variable_value(encoding, encoding.variables[variable], column.spread.least);
    return {rises ? versus(column, column.spread.least, column.spread.greatest, labels)
                  : versus(column, column.spread.greatest, column.spread.least, labels),
            spread.scale()};
  }
  if (spread.two_valued) return {two_values(spread), spread.scale()};
  if (transform == Transform::log && spread.sd > 0.4) return {"per doubling", std::numbers::ln2};
  if (transform == Transform::log && spread.sd > 0.05) return {"per 10% rise", std::log(1.1)};
  if (transform != Transform::none) return {"per " + with_commas(round_step(spread)), round_step(spread)};
  const double step = labels.step(column.name).value_or(round_step(spread));
  return {"per " + labels.amount(column.name, with_commas(step)), step};
}

std::vector<OddsRatio> readable_odds_ratios(const Encoding& encoding, std::span<const Contrast> contrasts,
                                            std::size_t width) {
  // Rows can be compared only if they have one step, so the middle one of each term's sizes chooses it.
  std::vector<std::vector<double>> sizes(encoding.terms.size());
  for (const Contrast& contrast : contrasts)
    sizes[contrast.term].push_back(std::fmax(std::abs(contrast.estimate.mean), contrast.estimate.sd));
  for (std::vector<double>& own : sizes) std::ranges::sort(own);
  std::vector<OddsRatio> rows;
  for (const Contrast& contrast : contrasts) {
    OddsRatio& row = rows.emplace_back(OddsRatio{&contrast, contrast_name(encoding, contrast, {}, false)});
    const std::vector<double>& own = sizes[contrast.term];
    (contrast.changes.size() > 1 ? describe_interaction : describe_main_effect)(encoding, own[(own.size() - 1) / 2],
                                                                                width, row);
    row.where = where_text(encoding, contrast, {}, 3, width);
  }
  return rows;
}

std::vector<OddsRatio> typical_odds_ratios(const Model& model, std::span<const Contrast> contrasts,
                                           const Labels& labels) {
  const Encoding& encoding = model.encoding;
  const std::string& target = model.response.target;
  std::vector<OddsRatio> rows;
  for (const Contrast& contrast : contrasts) {
    OddsRatio& row = rows.emplace_back(OddsRatio{&contrast, contrast_name(encoding, contrast, labels, true)});
    for (const auto& [v, kind, from, to] : contrast.changes) {
      const auto [text, step] = kind == Change::Kind::unit
                                    ? typical_step(encoding, v, labels)
                                    : std::pair{versus(encoding.column_of(v), from, to, labels), 1.0};
      row.change += (row.change.empty() ? "" : " × ") + text;
      row.step *= step;
    }
    row.where = where_text(encoding, contrast, labels, 8, 120);
    if (const std::size_t k = contrast.estimate.class_index; k > 0)
      row.name = fmt::format("{} vs {}: {}", labels.value(target, encoding.outcome.classes[k]),
                             labels.value(target, encoding.outcome.classes.front()), row.name);
  }
  return rows;
}

std::vector<std::size_t> rows_of_long_table(const Encoding& encoding, std::span<const Estimate> estimates,
                                            std::size_t most, std::size_t most_ever) {
  constexpr std::ptrdiff_t few_rows = 6;  // a term with no more than these is kept whole
  const auto has_many_levels = [&](std::size_t term) {
    std::ptrdiff_t cells = 1;
    for (const std::size_t v : encoding.terms[term].variables)
      cells *= encoding.is_categorical(v) ? encoding.width(v) : 1;
    return cells > few_rows;
  };
  std::vector<std::size_t> shown;
  std::vector<std::size_t> spare;
  for (std::size_t row = 0; row < estimates.size(); ++row)
    (estimates.size() > most && has_many_levels(estimates[row].term) ? spare : shown).push_back(row);
  const auto clarity = [&](std::size_t row) { return std::fmax(std::abs(estimates[row].mean) / estimates[row].sd, 0); };
  std::ranges::stable_sort(spare, std::greater(), clarity);
  const std::size_t wanted = std::max<std::size_t>(2 * most / 3, shown.size() + few_rows);
  std::map<std::size_t, int> rows_of_term;
  for (const std::size_t row : spare) {
    if (rows_of_term[estimates[row].term]++ == 0 || shown.size() < wanted) shown.push_back(row);
  }
  if (shown.size() > most_ever) {
    std::ranges::stable_sort(shown, std::greater(), clarity);
    shown.resize(most);
  }
  std::ranges::sort(shown);
  return shown;
}

}  // namespace bayeslogit
