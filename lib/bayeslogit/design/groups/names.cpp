#include "bayeslogit/design/groups/names.hpp"

#include "bayeslogit/base/text.hpp"

namespace bayeslogit {

std::string group_name(const Encoding& encoding, const GroupTerm& term) {
  std::vector<std::string> names(term.columns.size());
  std::ranges::transform(term.columns, names.begin(), [&](std::size_t c) { return encoding.columns[c].name; });
  return joined(names, ":");
}

std::string group_term_text(const Encoding& encoding, const GroupTerm& term) {
  std::vector<std::string> effects{term.has_intercept ? "1" : "0"};
  for (const GroupSlope& slope : term.slopes) {
    if (slope.level <= 1) effects.push_back(encoding.variable_name(slope.variable));
  }
  return "(" + joined(effects, " + ") + (term.correlated ? "|" : "||") + group_name(encoding, term) + ")";
}

std::vector<std::string> group_term_texts(const Encoding& encoding) {
  std::vector<std::string> texts(encoding.groups.size());
  std::ranges::transform(encoding.groups, texts.begin(),
                         [&](const GroupTerm& term) { return group_term_text(encoding, term); });
  return texts;
}

std::string group_level_name(const Encoding& encoding, const GroupTerm& term, std::ptrdiff_t level) {
  std::vector<std::string> parts(term.columns.size());
  for (std::size_t i = 0; i < parts.size(); ++i)
    parts[i] =
        encoding.columns[term.columns[i]].levels[term.cells.empty() ? level : term.cells[level * parts.size() + i]];
  return joined(parts, ":");
}

GroupEffect slope_effect(const Encoding& encoding, const GroupSlope& slope) {
  const std::string name = encoding.variable_name(slope.variable);
  const InputColumn& column = encoding.column_of(slope.variable);
  if (column.is_categorical()) return {name + "[" + column.levels[slope.level] + "]", column.frequencies[slope.level]};
  const ColumnStats& spread = encoding.variables[slope.variable].spread;
  return {name, spread.mean, spread.scale()};
}

std::vector<GroupEffect> group_effects(const Encoding& encoding, const GroupTerm& term) {
  std::vector<GroupEffect> effects(term.has_intercept ? 1 : 0);
  for (const GroupSlope& slope : term.slopes) effects.push_back(slope_effect(encoding, slope));
  return effects;
}

std::vector<std::string> spread_names(const Encoding& encoding, const GroupTerm& term) {
  const std::vector<GroupEffect> effects = group_effects(encoding, term);
  const std::string end = group_name(encoding, term) + ")";
  std::vector<std::string> names;
  names.reserve(effects.size() * effects.size());
  for (const GroupEffect& effect : effects)
    names.push_back("sd(" + (effect.name.empty() ? "" : effect.name + "|") + end);
  for (std::size_t i = 1; i < effects.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j)
      names.push_back("cor(" + (effects[j].name.empty() ? "" : effects[j].name + ",") + effects[i].name + "|" + end);
  }
  return names;
}

}  // namespace bayeslogit
