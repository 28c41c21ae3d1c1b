#include "bayeslogit/analysis/effects/contrasts.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include "bayeslogit/analysis/effects/effects.hpp"
#include "bayeslogit/data/design/encoder.hpp"
#include "bayeslogit/support/base/lists.hpp"

namespace bayeslogit {

namespace {

// Variables that must change together have one leader, which stands for them.
struct Leaders {
  explicit Leaders(const Encoding& encoding) : of(encoding.variables.size()), is_curved(of.size()) {
    std::map<std::size_t, std::vector<std::size_t>> by_column;
    for (std::size_t v = 0; v < of.size(); ++v) of[v] = v;
    for (const Term& term : encoding.terms) {
      if (term.variables.size() != 1 || encoding.variables[term.variables[0]].transform == Transform::missing) continue;
      by_column[encoding.variables[term.variables[0]].column].push_back(term.variables[0]);
    }
    for (const auto& [column, variables] : by_column) {
      const auto spline = std::ranges::find_if(variables, [&](std::size_t v) { return encoding.is_spline(v); });
      if (variables.size() == 1 && spline == variables.end()) continue;
      const std::size_t leader = spline == variables.end() ? variables.front() : *spline;
      for (const std::size_t v : variables) of[v] = leader;
      is_curved[leader] = true;
    }
  }

  // In the order typed.
  std::vector<std::size_t> in(const Term& term) const {
    std::vector<std::size_t> leaders;
    for (const std::size_t v : term.variables) add_once(leaders, of[v]);
    return leaders;
  }

  std::vector<std::size_t> of;
  std::vector<bool> is_curved;
};

// The knots, or the mean and an sd to either side. Each is compared with one in the middle.
std::vector<Change> intervals_of(const Encoding& encoding, std::size_t leader) {
  const ColumnStats& spread = encoding.column_of(leader).spread;
  std::vector<double> values = encoding.variables[leader].spline.knots();
  if (const std::size_t count = values.size(); count > most_knots) {
    // A smooth has too many to list. They lie evenly among its values, so these are near the 10, 30, 50, 70 and 90%
    // points.
    for (std::size_t k = 0; k < 5; ++k) values[k] = values[((2 * k + 1) * (count - 1) + 5) / 10];
    values.resize(5);
  }
  if (values.empty()) values = {spread.mean - spread.sd, spread.mean, spread.mean + spread.sd};
  for (double& value : values) value = round_value(spread, value);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (values.size() < 2) values = {spread.least, spread.greatest};
  const double middle = values[(values.size() - 1) / 2];
  std::vector<Change> changes;
  for (const double value : values) {
    if (value != middle) changes.push_back({leader, Change::Kind::interval, middle, value});
  }
  return changes;
}

std::vector<Change> changes_of(const Encoding& encoding, const Leaders& leaders, std::size_t leader) {
  if (leaders.is_curved[leader]) return intervals_of(encoding, leader);
  if (!encoding.is_categorical(leader)) return {{leader, Change::Kind::unit}};
  std::vector<Change> changes;
  for (std::ptrdiff_t k = 1; k <= encoding.width(leader); ++k)
    changes.push_back({leader, Change::Kind::level, 0, static_cast<double>(k)});
  return changes;
}

HeldColumn held_value(const Encoding& encoding, std::size_t leader) {
  const ColumnStats& spread = encoding.column_of(leader).spread;
  return {leader, encoding.is_categorical(leader) ? 0 : spread.two_valued ? spread.least : spread.mean};
}

// Weights of a term, by their place in its slot, each with its multiple.
using Multiples = std::vector<std::pair<Index, double>>;

// The product of a term's working features that belong to one numeric column, at one value of it.
Multiples features_at(const Encoding& encoding, std::span<const Layout::Axis> axes, double x) {
  Multiples product{{0, 1.0}};
  for (const Layout::Axis& axis : axes) {
    const Variable& variable = encoding.variables[axis.variable];
    for (const auto& [place, multiple] : std::exchange(product, {})) {
      for (int part = 0; part < axis.width; ++part)
        product.emplace_back(place + part * axis.stride,
                             multiple * (variable_value(encoding, variable, x, part) - variable.spread.origin));
    }
  }
  return product;
}

// The same, or its change, under a contrast.
Multiples column_factor(const Encoding& encoding, std::span<const Layout::Axis> axes, std::size_t leader,
                        const Contrast& contrast) {
  const auto change = std::ranges::find(contrast.changes, leader, &Change::variable);
  if (change == contrast.changes.end())
    return encoding.is_categorical(leader) ? Multiples()
                                           : features_at(encoding, axes, held_value(encoding, leader).value);
  if (change->kind == Change::Kind::unit) return {{0, 1.0}};
  if (change->kind == Change::Kind::level) return {{(static_cast<Index>(change->to) - 1) * axes.front().stride, 1.0}};
  Multiples difference = features_at(encoding, axes, change->to);
  const Multiples before = features_at(encoding, axes, change->from);
  for (std::size_t i = 0; i < before.size(); ++i) difference[i].second -= before[i].second;
  return difference;
}

Multiples term_multiples(const Encoding& encoding, const Leaders& leaders, std::size_t term, const Layout::Slot& slot,
                         const Contrast& contrast) {
  Multiples product{{slot.start, 1.0}};
  for (const std::size_t leader : leaders.in(encoding.terms[term])) {
    std::vector<Layout::Axis> axes;
    std::ranges::copy_if(slot.axes, std::back_inserter(axes),
                         [&](const Layout::Axis& axis) { return leaders.of[axis.variable] == leader; });
    const Multiples factor = column_factor(encoding, axes, leader, contrast);
    for (const auto& [place, multiple] : std::exchange(product, {})) {
      for (const auto& [offset, own] : factor) product.emplace_back(place + offset, multiple * own);
    }
  }
  return product;
}

// Every combination of the columns' changes, the first varying fastest.
std::vector<Contrast> combine_changes(const Encoding& encoding, const Leaders& leaders, const Contrast& common) {
  std::vector<Contrast> contrasts{common};
  for (const std::size_t leader : leaders.in(encoding.terms[common.term])) {
    const std::vector<Contrast> before = std::exchange(contrasts, {});
    for (const Change& change : changes_of(encoding, leaders, leader)) {
      for (const Contrast& contrast : before) contrasts.emplace_back(contrast).changes.push_back(change);
    }
  }
  return contrasts;
}

}  // namespace

std::vector<Contrast> estimate_term_contrasts(const Encoding& encoding, const Posterior& posterior, double level,
                                              const Context& context) {
  const Layout layout(encoding);
  const Leaders leaders(encoding);
  std::vector<std::set<std::size_t>> members(encoding.terms.size());
  std::vector<std::vector<std::size_t>> terms_with(encoding.variables.size());
  for (std::size_t t = 1; t < members.size(); ++t) {
    for (const std::size_t leader : leaders.in(encoding.terms[t])) {
      members[t].insert(leader);
      terms_with[leader].push_back(t);
    }
  }
  std::vector<Contrast> contrasts;
  std::vector<Eigen::Triplet<double, Index>> entries;
  std::set<std::set<std::size_t>> done;
  for (std::size_t t = 1; t < members.size(); ++t) {
    if (encoding.terms[t].is_absorbed || !done.insert(members[t]).second) continue;
    std::vector<std::size_t> holders;
    Contrast common{t};
    std::set<std::size_t> named = members[t];
    for (const std::size_t other : terms_with[*members[t].begin()]) {
      if (encoding.terms[other].is_absorbed || !std::ranges::includes(members[other], members[t])) continue;
      holders.push_back(other);
      for (const std::size_t leader : members[other]) {
        if (named.insert(leader).second) common.held.push_back(held_value(encoding, leader));
      }
    }
    for (Contrast& contrast : combine_changes(encoding, leaders, common)) {
      for (const std::size_t holder : holders) {
        for (const auto& [weight, multiple] : term_multiples(encoding, leaders, holder, layout.slots[holder], contrast))
          entries.emplace_back(std::ssize(contrasts), weight, multiple);
      }
      contrasts.push_back(std::move(contrast));
    }
  }
  if (contrasts.empty()) return {};
  // A multinomial outcome has them all for each class in turn.
  const Index each = layout.shape.predictors;
  const Index count = std::ssize(contrasts);
  std::vector<Eigen::Triplet<double, Index>> by_class;
  for (Index c = 0; c < each; ++c) {
    for (const auto& entry : entries)
      by_class.emplace_back(c * count + entry.row(), entry.col() * each + c, entry.value());
  }
  LinearMap map(count * each, layout.shape.size());
  map.setFromTriplets(by_class.begin(), by_class.end());
  std::vector<Contrast> all;
  for (const Estimate& estimate : estimate_contrasts(map, posterior, level, context)) {
    const std::size_t class_index = encoding.outcome.has_weights_by_class() ? all.size() / contrasts.size() + 1 : 0;
    Contrast& contrast = all.emplace_back(contrasts[all.size() % contrasts.size()]);
    contrast.estimate = estimate;
    contrast.estimate.term = contrast.term;
    contrast.estimate.class_index = class_index;
  }
  return all;
}

}  // namespace bayeslogit
