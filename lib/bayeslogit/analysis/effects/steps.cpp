#include "bayeslogit/analysis/effects/steps.hpp"

#include <algorithm>
#include <map>

#include "bayeslogit/analysis/effects/effects.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// The derived columns through which a column enters, if each has a few values and depends on no other column.
std::vector<std::size_t> stepping_columns(const Encoding& encoding, std::size_t column) {
  std::vector<std::size_t> derived;
  for (std::size_t v = 0; v < encoding.variables.size(); ++v) {
    const std::span inputs = encoding.inputs_of(v);
    if (encoding.variables[v].transform == Transform::missing || !contains(inputs, column)) continue;
    const InputColumn& own = encoding.column_of(v);
    if (!own.derivation || inputs.size() > 1 || !(own.is_categorical() || own.spread.two_valued)) return {};
    derived.push_back(encoding.variables[v].column);
  }
  return derived;
}

struct Stretch {
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
  std::vector<double> values;  // of the derived columns
};

std::vector<Stretch> find_stretches(const Dataset& data, std::size_t column, std::span<const std::size_t> derived) {
  std::map<std::vector<double>, Stretch> found;
  std::vector<double> values(derived.size());
  std::vector<double> scratch;
  for (std::size_t b = 0; b < data.table.blocks.size(); ++b) {
    const TableBlock block = data.table.load(b, scratch);
    for (std::size_t n = 0; n < block.rows; ++n) {
      const double x = block.numbers(data.bindings[column].position)[n];
      std::ranges::transform(derived, values.begin(), [&](std::size_t c) { return value_in_row(data, c, block, n); });
      if (std::isnan(x) || std::ranges::any_of(values, [](double value) { return std::isnan(value); })) continue;
      Stretch& stretch = found.try_emplace(values).first->second;
      stretch.least = std::min(stretch.least, x);
      stretch.greatest = std::max(stretch.greatest, x);
      stretch.values = values;
    }
  }
  std::vector<Stretch> stretches;
  stretches.reserve(found.size());
  for (auto& [key, stretch] : found) stretches.push_back(std::move(stretch));
  std::ranges::sort(stretches, {}, &Stretch::least);
  return stretches;
}

}  // namespace

std::vector<ColumnStep> steps_of(const Dataset& data, std::size_t column) {
  const std::vector<InputColumn>& columns = data.encoding.columns;
  if (columns[column].is_categorical() || columns[column].spread.two_valued) return {};
  const std::vector<std::size_t> derived = stepping_columns(data.encoding, column);
  if (derived.empty()) return {};
  const std::vector<Stretch> stretches = find_stretches(data, column, derived);
  const auto overlap = [](const Stretch& a, const Stretch& b) { return a.greatest > b.least; };
  const bool are_ranges = std::ranges::adjacent_find(stretches, overlap) == stretches.end();
  const InputColumn& first = columns[derived.front()];
  const bool are_bins = derived.size() == 1 && first.is_categorical() && first.derivation->expression.steps.size() == 1;
  std::vector<ColumnStep> steps;
  for (const auto& [least, greatest, values] : stretches) {
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < derived.size(); ++i)
      parts.push_back(columns[derived[i]].name + " is " + value_text(columns[derived[i]], values[i]));
    steps.push_back({least, are_bins            ? value_text(first, values.front())
                            : least == greatest ? ""
                            : are_ranges        ? fmt::format("{:.6g} to {:.6g}", least, greatest)
                                                : "such that " + listed(parts)});
  }
  if (steps.size() < 2) return {};
  return steps;
}

}  // namespace bayeslogit
