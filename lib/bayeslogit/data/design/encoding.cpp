#include "bayeslogit/data/design/encoding.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/inference/likelihood/likelihood.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

std::span<const std::size_t> Encoding::inputs_of(std::size_t variable) const {
  if (column_of(variable).derivation) return column_of(variable).sources;
  return {&variables[variable].column, 1};
}

std::size_t Encoding::read_columns() const {
  return std::ranges::partition_point(columns, [](const InputColumn& column) { return !column.derivation; }) -
         columns.begin();
}

std::vector<std::string> Encoding::input_names() const {
  std::vector<std::string> names;
  for (const InputColumn& column : std::span(columns).first(read_columns())) add_once(names, column.name);
  return names;
}

std::string Encoding::variable_name(std::size_t variable) const {
  return variables[variable].as_factor_of(column_of(variable).name).name();
}

bool Encoding::has_smooth(std::size_t term) const {
  return std::ranges::any_of(terms[term].variables, [&](std::size_t v) { return variables[v].spline.is_smooth(); });
}

double Encoding::prior_unit(std::size_t variable) const {
  return is_spline(variable) ? std::sqrt(width(variable)) : variables[variable].spread.scale();
}

std::ptrdiff_t Encoding::width(std::size_t variable) const {
  if (is_categorical(variable)) return std::ssize(column_of(variable).levels) - 1;
  return is_spline(variable) ? variables[variable].spline.parts() : 1;
}

std::vector<std::string> Encoding::term_names() const { return mapped(terms, &Term::name); }

bool Encoding::holds(std::size_t interaction, std::size_t term) const {
  const auto& outer = terms[interaction].variables;
  const auto& inner = terms[term].variables;
  return outer.size() > inner.size() && contains_all(outer, inner);
}

bool Encoding::is_in_interaction(std::size_t term) const {
  for (std::size_t other = term + 1; other < terms.size(); ++other) {
    if (holds(other, term)) return true;
  }
  return false;
}

std::optional<std::vector<std::size_t>> variables_of(const Product& product,
                                                     const std::map<Factor, std::size_t>& known) {
  if (!std::ranges::all_of(product, [&](const Factor& factor) { return known.contains(factor); })) return std::nullopt;
  return mapped(product, [&](const Factor& factor) { return known.at(factor); });
}

Layout::Layout(const Encoding& encoding) : slots(encoding.terms.size()) {
  for (std::size_t t = 0; t < slots.size(); ++t) {
    Slot& slot = slots[t];
    for (const bool categorical : {true, false}) {
      for (const std::size_t variable : encoding.terms[t].variables) {
        if (encoding.is_categorical(variable) != categorical) continue;
        slot.axes.push_back({variable, encoding.width(variable), slot.size});
        slot.size = std::min<std::ptrdiff_t>(slot.size * encoding.width(variable), 1LL << 40);  // refused later
      }
      if (categorical) slot.cells = slot.size;
      if (categorical) slot.categoricals = slot.axes.size();
    }
    if (encoding.terms[t].is_absorbed) slot.size = 0;
    if (slot.categoricals == 0) continue;
    slot.start = shape.coded_size;
    shape.coded_size += slot.size;
    shape.coded_features += slot.size / slot.cells;
  }
  for (Slot& slot : slots) {
    if (slot.categoricals > 0) continue;
    slot.start = shape.size();
    shape.dense_size += slot.size;
  }
  shape = encoding.outcome.likelihood().shape_for(shape, std::ssize(encoding.outcome.classes));
}

namespace {

std::vector<Coefficient> list_features(const Encoding& encoding, const Layout& layout) {
  std::vector<Coefficient> coefficients;
  for (std::size_t t = 0; t < encoding.terms.size(); ++t) {
    const Layout::Slot& slot = layout.slots[t];
    std::vector<std::size_t> variables = encoding.terms[t].within;
    for (const std::size_t v : encoding.terms[t].variables) add_once(variables, v);
    for (std::ptrdiff_t i = 0; i < slot.size; ++i) {
      std::vector<std::string> parts;
      for (const std::size_t variable : variables) {
        const auto axis = std::ranges::find(slot.axes, variable, &Layout::Axis::variable);
        const std::ptrdiff_t position = axis == slot.axes.end() ? 0 : i / axis->stride % axis->width + 1;
        std::string& part = parts.emplace_back(encoding.variable_name(variable));
        if (encoding.is_categorical(variable)) {
          part += "[" + encoding.column_of(variable).levels[position] + "]";
        } else if (encoding.is_spline(variable)) {
          part += fmt::format("[{}]", position);
        }
      }
      coefficients.push_back({parts.empty() ? intercept_name : joined(parts, ":"), t, slot.start + i});
    }
  }
  return coefficients;
}

}  // namespace

std::vector<Coefficient> list_coefficients(const Encoding& encoding, const Layout& layout) {
  std::vector<Coefficient> features = list_features(encoding, layout);
  const std::vector<std::string>& classes = encoding.outcome.classes;
  if (!encoding.outcome.has_classes()) return features;
  std::vector<Coefficient> all;
  for (std::ptrdiff_t k = 1; k < std::ssize(classes); ++k) {
    if (encoding.outcome.is_ordered()) {
      all.push_back(
          {classes[k - 1] + "|" + classes[k], 0, k == 1 ? layout.intercept() : layout.shape.features() + k - 2});
      continue;
    }
    for (const Coefficient& feature : features)
      all.push_back({classes[k] + "~" + feature.name, feature.term, feature.index * layout.shape.predictors + k - 1,
                     static_cast<std::size_t>(k)});
  }
  if (encoding.outcome.is_ordered()) all.insert(all.end(), features.begin() + 1, features.end());
  return all;
}

}  // namespace bayeslogit
