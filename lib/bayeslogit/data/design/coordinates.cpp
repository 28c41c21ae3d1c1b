#include "bayeslogit/data/design/coordinates.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "bayeslogit/inference/prior/prior.hpp"
#include "bayeslogit/support/base/lists.hpp"

namespace bayeslogit {
namespace {

using Entries = std::vector<Eigen::Triplet<double, Index>>;

LinearMap assemble(Index rows, Index columns, const Entries& entries) {
  LinearMap map(rows, columns);
  map.setFromTriplets(entries.begin(), entries.end());
  return map;
}

// A map of the features' weights as one of all the weights. It treats all classes alike, and leaves thresholds alone.
LinearMap over_weights(const Shape& to, const Shape& from, const Entries& of_features) {
  Entries entries;
  entries.reserve(of_features.size() * to.predictors + to.thresholds);
  for (const auto& entry : of_features) {
    for (Index c = 0; c < to.predictors; ++c)
      entries.emplace_back(entry.row() * to.predictors + c, entry.col() * to.predictors + c, entry.value());
  }
  for (Index k = 0; k < to.thresholds; ++k) entries.emplace_back(to.features() + k, from.features() + k, 1);
  return assemble(to.size(), from.size(), entries);
}

// The working feature less the feature about the new centre.
double shift(const Encoding& encoding, std::size_t variable, Index position, Centre centre) {
  if (encoding.is_categorical(variable))
    return centre == Centre::mean ? encoding.column_of(variable).frequencies[position + 1] : 0;
  const ColumnStats& spread = encoding.variables[variable].spread;
  if (centre == Centre::mean) return spread.mean - spread.origin;
  const std::optional<Polynomial>& polynomial = encoding.variables[variable].polynomial;
  return (polynomial ? polynomial->coefficients().front() : 0) - spread.origin;
}

// One of the products that a term's features come to when each variable is written out about another centre.
struct Summand {
  std::vector<std::size_t> variables;
  std::vector<std::size_t> shifted;  // the term's variables that give their shift to it
  double multiple = 1;
  bool lowers_a_power = false;
};

// `powers` has the variable that the terms use for each column and exponent.
std::vector<Summand> summands_of(const Encoding& encoding, const Term& term,
                                 const std::map<std::pair<std::size_t, int>, std::size_t>& powers) {
  std::vector<Summand> summands(1);
  for (const std::size_t v : term.variables) {
    const Variable& variable = encoding.variables[v];
    const std::vector<double> multiples =
        variable.polynomial ? variable.polynomial->coefficients() : std::vector<double>();
    for (const Summand& before : std::exchange(summands, {})) {
      summands.emplace_back(before).shifted.push_back(v);
      summands.emplace_back(before).variables.push_back(v);
      for (int exponent = 1; exponent + 1 < std::ssize(multiples); ++exponent) {
        const auto lower = powers.find({variable.column, exponent});
        if (lower == powers.end()) continue;
        Summand& summand = summands.emplace_back(before);
        summand.variables.push_back(lower->second);
        summand.multiple *= multiples[exponent];
        summand.lowers_a_power = true;
      }
    }
  }
  for (Summand& summand : summands) std::ranges::sort(summand.variables);
  return summands;
}

// What a term's weights add to one of its margins.
void add_to_margin(const Encoding& encoding, const Layout::Slot& term, const Layout::Slot& margin,
                   const Summand& summand, Centre centre, Entries& entries) {
  for (Index i = 0; i < term.size; ++i) {
    double weight = summand.multiple;
    Index row = margin.start;
    for (const Layout::Axis& axis : term.axes) {
      const Index position = i / axis.stride % axis.width;
      const auto kept = std::ranges::find(margin.axes, axis.variable, &Layout::Axis::variable);
      if (kept != margin.axes.end()) {
        row += position * kept->stride;
      } else if (contains(summand.shifted, axis.variable)) {
        weight *= shift(encoding, axis.variable, position, centre);
      }
    }
    if (weight != 0) entries.emplace_back(row, term.start + i, weight);
  }
}

// From treatment coding to coefficients within each level of some variables: a term gains those of its margins that
// lack them.
LinearMap within_levels(const Encoding& encoding, const Layout& layout) {
  Entries entries;
  for (Index i = 0; i < layout.shape.features(); ++i) entries.emplace_back(i, i, 1);
  for (std::size_t t = 0; t < encoding.terms.size(); ++t) {
    const Term& term = encoding.terms[t];
    for (std::size_t m = 0; m < encoding.terms.size() && !term.within.empty(); ++m) {
      const std::vector<std::size_t>& kept = encoding.terms[m].variables;
      const auto is_kept_or_outer = [&](std::size_t v) { return contains(kept, v) || contains(term.within, v); };
      if (!encoding.holds(t, m) || !std::ranges::all_of(term.variables, is_kept_or_outer)) continue;
      Entries of_margin;
      add_to_margin(encoding, layout.slots[t], layout.slots[m], {}, Centre::zero, of_margin);
      for (const auto& entry : of_margin) entries.emplace_back(entry.col(), entry.row(), 1);
    }
  }
  return over_weights(layout.shape, layout.shape, entries);
}

}  // namespace

LinearMap recentring(const Encoding& encoding, const Layout& layout, const std::vector<Centre>& centres) {
  std::map<std::vector<std::size_t>, std::size_t> term_with;
  std::map<std::pair<std::size_t, int>, std::size_t> powers;
  for (std::size_t t = 0; t < encoding.terms.size(); ++t) {
    std::vector<std::size_t> key = encoding.terms[t].variables;
    std::ranges::sort(key);
    term_with.emplace(key, t);
    if (key.size() != 1) continue;
    const Variable& variable = encoding.variables[key.front()];
    if (variable.transform == Transform::none || variable.transform == Transform::power)
      powers.emplace(std::pair(variable.column, variable.exponent), key.front());
  }
  Entries entries;
  for (std::size_t t = 0; t < encoding.terms.size(); ++t) {
    for (const Summand& summand : summands_of(encoding, encoding.terms[t], powers)) {
      // Only a model with some terms taken out can lack a lower power.
      const auto found = term_with.find(summand.variables);
      if (found == term_with.end()) continue;
      const std::size_t margin = found->second;
      if (encoding.terms[margin].is_absorbed || (summand.lowers_a_power && centres[margin] == Centre::mean)) continue;
      add_to_margin(encoding, layout.slots[t], layout.slots[margin], summand, centres[margin], entries);
    }
  }
  return over_weights(layout.shape, layout.shape, entries);
}

LinearMap recentring(const Encoding& encoding, const Layout& layout, Centre centre) {
  LinearMap map = recentring(encoding, layout, std::vector(encoding.terms.size(), centre));
  if (centre == Centre::zero &&
      std::ranges::any_of(encoding.terms, [](const Term& term) { return !term.within.empty(); }))
    map = LinearMap(within_levels(encoding, layout) * map);
  return encoding.outcome.is_ordered() ? LinearMap(to_thresholds(layout) * map) : map;
}

LinearMap to_thresholds(const Layout& layout) {
  Entries entries;
  for (Index i = 0; i < layout.shape.size(); ++i) {
    if (i != layout.intercept()) entries.emplace_back(i, i, 1);
    if (i == layout.intercept() || i >= layout.shape.features()) entries.emplace_back(i, layout.intercept(), -1);
  }
  return assemble(layout.shape.size(), layout.shape.size(), entries);
}

LinearMap checked_quantities(const Encoding& encoding, const Layout& layout) {
  LinearMap map = recentring(encoding, layout, Centre::zero);
  const LinearMap at_means = recentring(encoding, layout, Centre::mean);
  const auto append = [&](Index first, Index count) {
    if (count == 0) return;
    map.conservativeResize(map.rows() + count, map.cols());
    map.bottomRows(count) = at_means.middleRows(first, count);
  };
  // A grade's probability goes with the gap between its thresholds, which is skewed when the grade is rare.
  map.conservativeResize(map.rows() + layout.shape.thresholds, map.cols());
  if (layout.shape.thresholds > 0)
    map.bottomRows(layout.shape.thresholds) = threshold_gaps(map.cols(), layout.shape.thresholds);
  append(layout.shape.features(), layout.shape.thresholds);
  append(layout.intercept() * layout.shape.predictors, layout.slots.front().size * layout.shape.predictors);
  return map;
}

LinearMap level_extension(const Encoding& encoding, const Encoding& wider, const std::vector<bool>& averaged) {
  const Layout from(encoding);
  const Layout to(wider);
  Entries entries;
  std::vector<std::pair<Index, double>> sources;
  for (std::size_t t = 0; t < from.slots.size(); ++t) {
    for (Index i = 0; i < to.slots[t].size; ++i) {
      sources.assign(1, {from.slots[t].start, 1.0});
      for (std::size_t a = 0; a < from.slots[t].axes.size(); ++a) {
        const Layout::Axis& old = from.slots[t].axes[a];
        const Index position = i / to.slots[t].axes[a].stride % to.slots[t].axes[a].width;
        if (position < old.width) {
          for (auto& source : sources) source.first += position * old.stride;
          continue;
        }
        for (const auto& [index, weight] : std::exchange(sources, {})) {
          for (Index k = 0; averaged[t] && k < old.width; ++k) {
            sources.emplace_back(index + k * old.stride, weight / static_cast<double>(old.width + 1));
          }
        }
      }
      for (const auto& [index, weight] : sources) entries.emplace_back(to.slots[t].start + i, index, weight);
    }
  }
  return over_weights(to.shape, from.shape, entries);
}

}  // namespace bayeslogit
