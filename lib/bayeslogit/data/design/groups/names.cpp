#include "bayeslogit/data/design/groups/names.hpp"

#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

std::string group_name(const Encoding& encoding, const GroupTerm& term) {
  return joined(mapped(term.columns, [&](std::size_t c) { return encoding.columns[c].name; }), ":");
}

std::string group_term_text(const Encoding& encoding, const GroupTerm& term) {
  std::vector<std::string> effects{term.has_intercept ? "1" : "0"};
  for (const GroupSlope& slope : term.slopes) {
    const std::string name = slope_term_name(encoding, slope);
    if (name != effects.back()) effects.push_back(name);
  }
  return "(" + joined(effects, " + ") + (term.correlated ? "|" : "||") + group_name(encoding, term) + ")";
}

std::vector<std::string> group_term_texts(const Encoding& encoding) {
  return mapped(encoding.groups, [&](const GroupTerm& term) { return group_term_text(encoding, term); });
}

std::string group_level_name(const Encoding& encoding, const GroupTerm& term, std::ptrdiff_t level) {
  std::vector<std::string> parts(term.columns.size());
  for (std::size_t i = 0; i < parts.size(); ++i)
    parts[i] =
        encoding.columns[term.columns[i]].levels[term.cells.empty() ? level : term.cells[level * parts.size() + i]];
  return joined(parts, ":");
}

std::string slope_term_name(const Encoding& encoding, const GroupSlope& slope) {
  return joined(mapped(slope.parts, [&](const auto& part) { return encoding.variable_name(part.variable); }), ":");
}

std::vector<GroupEffect> group_effects(const Encoding& encoding, const GroupTerm& term) {
  std::vector<GroupEffect> effects(term.has_intercept ? 1 : 0);
  for (const GroupSlope& slope : term.slopes) {
    GroupEffect& effect = effects.emplace_back();
    for (const auto [variable, level] : slope.parts) {
      effect.name += (effect.name.empty() ? "" : ":") + encoding.variable_name(variable);
      if (encoding.is_categorical(variable)) {
        effect.name += "[" + encoding.column_of(variable).levels[level] + "]";
      } else {
        effect.unit *= encoding.variables[variable].spread.scale();
      }
    }
  }
  return effects;
}

std::vector<std::string> spread_names(const Encoding& encoding, const GroupTerm& term) {
  const std::vector<GroupEffect> effects = group_effects(encoding, term);
  const std::string end = group_name(encoding, term) + ")";
  const auto sd_name = [&](const GroupEffect& each) {
    return "sd(" + (each.name.empty() ? "" : each.name + "|") + end;
  };
  std::vector<std::string> names = mapped(effects, sd_name);
  for (std::size_t i = 1; i < effects.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j)
      names.push_back("cor(" + (effects[j].name.empty() ? "" : effects[j].name + ",") + effects[i].name + "|" + end);
  }
  return names;
}

}  // namespace bayeslogit
