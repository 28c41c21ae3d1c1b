#include "bayeslogit/report/odds_ratios.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bayeslogit/base/text.hpp"
#include "bayeslogit/effects/effects.hpp"

namespace bayeslogit {
namespace {

// One variable of a coefficient's term, and which of its levels or curves the coefficient is for, from 1.
struct Part {
  std::size_t variable;
  std::ptrdiff_t position;
};

using Describe = OddsRatio (*)(const Encoding&, const Estimate&, std::span<const Part>);

std::vector<OddsRatio> describe_each(const Encoding& encoding, std::span<const Estimate> estimates, Describe describe) {
  const Layout layout(encoding);
  std::vector<OddsRatio> ratios;
  std::ptrdiff_t i = 0;
  for (const Estimate& estimate : estimates) {
    if (estimate.term == 0) continue;
    i = !ratios.empty() && ratios.back().estimate->term == estimate.term ? i + 1 : 0;
    std::vector<Part> parts;
    for (const std::size_t v : encoding.terms[estimate.term].variables) {
      const Layout::Axis& axis = *std::ranges::find(layout.slots[estimate.term].axes, v, &Layout::Axis::variable);
      parts.push_back({v, i / axis.stride % axis.width + 1});
    }
    ratios.push_back(describe(encoding, estimate, parts));
  }
  return ratios;
}

std::string two_values(const ColumnStats& spread) {
  return fmt::format("{:.10g} vs {:.10g}", spread.greatest, spread.least);
}

// A power of ten at which the odds ratio is neither 1.00 nor astronomical.
double readable_step(const Estimate& estimate, const ColumnStats& spread) {
  const double size = std::max(std::abs(estimate.mean), estimate.sd);
  const double range = spread.greatest - spread.least;
  int power = 0;
  const auto step = [&] { return std::pow(10.0, power); };
  while (size * step() < 0.01 && 10 * step() <= range) ++power;
  while (step() > range || (size * step() > 3 && step() > spread.sd)) --power;
  return step();
}

OddsRatio readable_interaction(const Encoding& encoding, const Estimate& estimate, std::span<const Part> parts) {
  std::vector<std::string> labels;
  bool numeric = false;
  for (const auto& [v, position] : parts) {
    numeric = numeric || !encoding.is_categorical(v);
    if (encoding.is_categorical(v)) {
      labels.push_back(encoding.column_of(v).levels[position]);
    } else if (encoding.is_spline(v)) {
      labels.push_back(fmt::format("curve {}", position));
    }
  }
  OddsRatio row{&estimate, shortened(joined(labels, ", "), 30)};
  const double size = std::max(std::abs(estimate.mean), estimate.sd);
  while (numeric && size > 0 && size * row.step < 0.01) row.step *= 10;
  while (numeric && size * row.step > 5) row.step /= 10;
  if (numeric) row.change += fmt::format("{}per {}", labels.empty() ? "" : ", ", with_commas(row.step));
  return row;
}

OddsRatio readable(const Encoding& encoding, const Estimate& estimate, std::span<const Part> parts) {
  if (parts.size() > 1) return readable_interaction(encoding, estimate, parts);
  const auto [v, position] = parts.front();
  if (encoding.is_categorical(v)) {
    const std::vector<std::string>& levels = encoding.column_of(v).levels;
    return {&estimate, shortened(levels[position], 18) + " vs " + shortened(levels.front(), 12)};
  }
  const ColumnStats& spread = encoding.variables[v].spread;
  if (encoding.is_spline(v)) return {&estimate, fmt::format("curve {}", position)};
  if (spread.two_valued) return {&estimate, two_values(spread), spread.scale()};
  const double step = readable_step(estimate, spread);
  return {&estimate, "per " + with_commas(step), step};
}

std::pair<std::string, double> typical_change(const Encoding& encoding, const Part& part) {
  const Variable& variable = encoding.variables[part.variable];
  const ColumnStats& spread = variable.spread;
  const std::vector<std::string>& levels = encoding.column_of(part.variable).levels;
  if (!levels.empty()) return {levels[part.position] + " vs " + levels.front(), 1};
  if (variable.transform == Transform::spline) return {fmt::format("curve {}", part.position), 1};
  if (variable.transform == Transform::missing) return {"missing vs not", 1};
  if (spread.two_valued) return {two_values(spread), spread.scale()};
  if (variable.transform == Transform::log && spread.sd > 0.4) return {"per doubling", std::numbers::ln2};
  if (variable.transform == Transform::log && spread.sd > 0.05) return {"per 10% rise", std::log(1.1)};
  const double step = round_step(spread);
  return {"per " + with_commas(step), step};
}

OddsRatio typical(const Encoding& encoding, const Estimate& estimate, std::span<const Part> parts) {
  OddsRatio row{&estimate};
  for (const Part& part : parts) {
    const auto [change, step] = typical_change(encoding, part);
    row.change += (row.change.empty() ? "" : " × ") + change;
    row.step *= step;
  }
  return row;
}

}  // namespace

std::vector<OddsRatio> readable_odds_ratios(const Encoding& encoding, std::span<const Estimate> estimates) {
  return describe_each(encoding, estimates, readable);
}

std::vector<OddsRatio> typical_odds_ratios(const Encoding& encoding, std::span<const Estimate> estimates) {
  return describe_each(encoding, estimates, typical);
}

}  // namespace bayeslogit
