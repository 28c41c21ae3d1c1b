#include "bayeslogit/analysis/effects/effects.hpp"

#include <algorithm>

#include <set>
#include <utility>
#include "bayeslogit/analysis/effects/column_editor.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/message.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

void require_defined(const Encoding& encoding, std::size_t c, double step) {
  const InputColumn& column = encoding.columns[c];
  for (std::size_t v = 0; v < encoding.variables.size(); ++v) {
    const Variable& variable = encoding.variables[v];
    if (variable.column != c) continue;
    const double least = column.spread.least + step;
    if ((variable.transform == Transform::log && least <= 0) || (variable.transform == Transform::sqrt && least < 0)) {
      fail(Fault::usage, "a step of {:g} takes {} from {:g} to {:g}, where {} is undefined. Give a positive step{}.",
           step, quote(column.name), column.spread.least, least, printable(encoding.variable_name(v)),
           column.spread.least > 0 ? fmt::format(", or one above {:g}", -column.spread.least) : "");
    }
    for (const double x : {least, column.spread.greatest + step}) {
      if (std::abs(variable_value(encoding, variable, x)) < 1e12 * variable.spread.sd + std::abs(variable.spread.mean))
        continue;
      fail(Fault::usage, "a step of {:g} is too large for {}, which runs from {:g} to {:g}.", step, quote(column.name),
           column.spread.least, column.spread.greatest);
    }
  }
}

void require_value_defined(const Encoding& encoding, std::size_t c, double x) {
  const InputColumn& column = encoding.columns[c];
  for (std::size_t v = 0; v < encoding.variables.size() && !column.is_categorical(); ++v) {
    const Variable& variable = encoding.variables[v];
    if (variable.column != c || variable.transform == Transform::missing) continue;
    const double value = variable_value(encoding, variable, x);
    if (std::abs(value) < 1e12 * variable.spread.sd + std::abs(variable.spread.mean)) continue;
    fail(Fault::usage, "{} is {} where {} is {:g}. Give a value near its range, {:g} to {:g}.",
         printable(encoding.variable_name(v)), std::isfinite(value) ? "too large" : "undefined", quote(column.name), x,
         column.spread.least, column.spread.greatest);
  }
}

std::vector<Scenario> combinations(const Encoding& encoding, std::span<const Assignment> assignments) {
  constexpr std::size_t most_combinations = 10'000;
  std::vector<Scenario> scenarios(1);
  for (const auto& [column, values, is_range] : assignments) {
    if (scenarios.size() * values.size() > most_combinations)
      fail(Fault::usage, "{} makes more than {} combinations. Give fewer values.", Option{"at"},
           with_commas(most_combinations));
    for (const double value : values) require_value_defined(encoding, column, value);
    for (const Scenario& before : std::exchange(scenarios, {})) {
      for (const double value : values) scenarios.emplace_back(before).push_back({column, Edit::Kind::set, value});
    }
  }
  return scenarios;
}

void require_answerable(const Dataset& data, const RiskQuestion& settings) {
  if (const auto obstacle = why_unanswerable(data, settings))
    fail(Fault::usage, "{}: {}. Give other values.", Option{"at"}, *obstacle);
}

std::vector<Setting> settings_of(const Encoding& encoding, const Scenario& scenario) {
  return mapped(scenario, [&](const Edit& edit) {
    return Setting{encoding.columns[edit.column].name, value_text(encoding.columns[edit.column], edit.value)};
  });
}

// A move as edits. Each edit after the first is compared with the first, and has an effect.
struct PosedMove {
  std::vector<Edit> edits;
  std::vector<Effect> effects;
};

PosedMove pose(const Encoding& encoding, const Move& move) {
  const std::size_t c = move.column;
  const InputColumn& column = encoding.columns[c];
  const ColumnStats& spread = column.spread;
  if (!move.ends && !move.step && !column.varies()) {
    fail(Fault::usage, "{} has only one value in training. Say where it should go, as in {}.", quote(column.name),
         quote(column.name + "=FROM..TO"));
  }
  if (!column.is_categorical() && !move.ends && (move.step || !spread.two_valued)) {
    if (move.step) require_defined(encoding, c, *move.step);
    const double step = move.step.value_or(round_step(spread));
    return {{{c, Edit::Kind::raise, 0}, {c, Edit::Kind::raise, step}}, {{column.name, c, step}}};
  }
  std::vector<double> values{spread.least, spread.greatest};
  if (move.ends) {
    values.assign(move.ends->begin(), move.ends->end());
  } else if (column.is_categorical()) {
    values = {0};
    for (std::size_t k = move.level.value_or(1); k <= move.level.value_or(column.levels.size() - 1); ++k)
      values.push_back(static_cast<double>(k));
  }
  PosedMove posed;
  for (const double value : values) {
    if (move.ends) require_value_defined(encoding, c, value);
    posed.edits.push_back({c, Edit::Kind::set, value});
    if (posed.edits.size() == 1) continue;
    Effect effect{column.name, c, {}, value_text(column, values.front()), value_text(column, value)};
    if (column.is_categorical()) {
      effect.name += "[" + effect.to + "]";
    } else {
      effect.step = value - values.front();
    }
    posed.effects.push_back(std::move(effect));
  }
  return posed;
}

// The answer has a scenario for each combination of the conditions and, within that, for each edit of the move.
void read_effects(const Dataset& data, const Subgroups& subgroups, const PosedMove& move, std::span<const Scenario> at,
                  const RiskAnswer& answer, const Conditions& conditions, double level, Effects& result) {
  const std::vector<std::string> outcomes = risk_classes(data.response);
  for (std::size_t e = 0; e < move.effects.size(); ++e) {
    for (std::size_t a = 0; a < at.size(); ++a) {
      const std::size_t baseline = a * move.edits.size();
      const auto change = [&](std::size_t g, std::size_t k) {
        return compare_risks(answer(baseline + e + 1, g, k), answer(baseline, g, k), conditions.scale);
      };
      for (std::size_t g = 0; g < subgroups.size(); ++g) {
        for (std::size_t k = 0; k < outcomes.size(); ++k) {
          Effect effect = move.effects[e];
          effect.where = {settings_of(data.encoding, at[a]), subgroups.all()[g].settings, outcomes[k]};
          effect.change = summarise(change(g, k), conditions.scale, level, conditions.above);
          result.effects.push_back(effect);
          if (g == 0) continue;
          effect.change = summarise(compare_effects(change(g, k), change(0, k), conditions.scale), conditions.scale,
                                    level, conditions.above);
          result.differences.push_back(std::move(effect));
        }
      }
    }
  }
}

}  // namespace

std::optional<std::size_t> Conditions::range() const {
  const auto found = std::ranges::find_if(at, &Assignment::is_range);
  return found == at.end() ? std::nullopt : std::optional<std::size_t>(found - at.begin());
}

bool looks_whole(const ColumnStats& spread) {
  const auto is_whole = [](double x) { return x == std::floor(x); };
  return is_whole(spread.least) && is_whole(spread.origin) && is_whole(spread.greatest) &&
         spread.greatest - spread.least >= 2;
}

double round_value(const ColumnStats& spread, double x) {
  if (!(spread.sd > 0)) return x;
  const double power = std::max(std::floor(std::log10(spread.sd / 2)), looks_whole(spread) ? 0 : -HUGE_VAL);
  const double rounded = read_number(fmt::format("{:.0f}e{:.0f}", x / std::pow(10.0, power), power), '.').value + 0.0;
  return std::clamp(rounded, spread.least, spread.greatest);
}

std::string value_text(const InputColumn& column, double value) {
  return column.is_categorical() ? column.levels[static_cast<std::size_t>(value)] : fmt::format("{:.15g}", value);
}

double value_in_row(const Dataset& data, std::size_t column, const TableBlock& block, std::size_t row) {
  const Binding& binding = data.bindings[column];
  return data.encoding.columns[column].is_categorical() ? binding.level(block.codes(binding.position)[row])
                                                        : block.numbers(binding.position)[row];
}

double round_step(const ColumnStats& spread) {
  const double power = std::floor(std::log10(spread.sd));
  const double leading = spread.sd / std::pow(10.0, power);
  const int digit = leading * leading < 2 ? 1 : leading * leading < 10 ? 2 : leading * leading < 50 ? 5 : 10;
  const double step = read_number(fmt::format("{}e{:.0f}", digit, power), '.').value;
  return looks_whole(spread) ? std::max(step, 1.0) : step;
}

std::vector<std::size_t> movable_columns(const Encoding& encoding) {
  std::vector<std::size_t> columns;
  std::vector<bool> seen(encoding.columns.size());
  for (const Term& term : encoding.terms) {
    for (const std::size_t v : term.variables) {
      if (encoding.variables[v].transform == Transform::missing) continue;
      for (const std::size_t c : encoding.inputs_of(v)) {
        if (!seen[c] && encoding.columns[c].varies()) columns.push_back(c);
        seen[c] = true;
      }
    }
  }
  return columns;
}

std::vector<std::size_t> settable_columns(const Encoding& encoding) {
  std::vector<std::size_t> columns = movable_columns(encoding);
  std::set<std::string_view> names;
  for (const std::size_t c : columns) names.insert(encoding.columns[c].name);
  for (std::size_t c = 0; c < encoding.read_columns(); ++c) {
    if (names.insert(encoding.columns[c].name).second) columns.push_back(c);
  }
  return columns;
}

bool modifies(const Encoding& encoding, std::size_t modifier, std::size_t column) {
  if (encoding.columns[modifier].name == encoding.columns[column].name) {
    const auto bends = [&](const Variable& variable) {
      return variable.column == column && variable.transform != Transform::none &&
             variable.transform != Transform::missing;
    };
    if (feeds_derived(encoding, column) || std::ranges::any_of(encoding.variables, bends)) return true;
  }
  const auto joins = [&](const Term& term) {
    return uses_column(encoding, term, column) && uses_column(encoding, term, modifier) && column != modifier;
  };
  const auto derives = [&](const InputColumn& derived) {
    return contains(derived.sources, column) && contains(derived.sources, modifier);
  };
  const auto joins_in_groups = [&](const GroupTerm& term) {
    const auto is_in = [&](const GroupSlope& slope, std::size_t c) {
      return groups_by(encoding, term, c) || uses_column(encoding, term_of(slope), c);
    };
    const auto has_both = [&](const GroupSlope& slope) { return is_in(slope, column) && is_in(slope, modifier); };
    return has_both({}) || std::ranges::any_of(term.slopes, has_both);
  };
  return std::ranges::any_of(encoding.terms, joins) || std::ranges::any_of(encoding.columns, derives) ||
         std::ranges::any_of(encoding.groups, joins_in_groups);
}

Effects average_effects(const Dataset& data, const Subgroups& subgroups, const Posterior& posterior,
                        std::span<const Move> moves, const Conditions& conditions, const RiskOptions& options,
                        const Context& context) {
  const Encoding& encoding = data.encoding;
  const std::vector<Scenario> at = combinations(encoding, conditions.at);
  Effects result{.first_subgroup = subgroups.all().front().settings, .range = conditions.range()};
  std::vector<PosedMove> posed;
  std::vector<RiskQuestion> questions;
  require_answerable(data, at);
  for (const Move& move : moves) {
    PosedMove own = pose(encoding, move);
    RiskQuestion question;
    for (const Scenario& scenario : at) {
      for (const Edit& edit : own.edits) question.emplace_back(scenario).push_back(edit);
    }
    const std::string& name = encoding.columns[move.column].name;
    const std::optional<std::string> obstacle = why_unanswerable(data, question);
    if (obstacle && move.step)
      fail(Fault::usage, "after a step of {:g} in {}, {}. Give another step.", *move.step, quote(name), *obstacle);
    if (obstacle && move.ends) fail(Fault::usage, "{}. Give other values of {}.", *obstacle, quote(name));
    if (obstacle) {
      result.omitted.push_back(fmt::format("{}, since {}", quote(name), *obstacle));
      continue;
    }
    questions.push_back(std::move(question));
    posed.push_back(std::move(own));
  }
  context.report("averaging effects", 0);
  const auto [answers, effort] =
      average_risks(data, subgroups, posterior, questions, encoding.columns.size(), options, context);
  for (std::size_t q = 0; q < posed.size(); ++q)
    read_effects(data, subgroups, posed[q], at, answers[q], conditions, options.level, result);
  result.effort = effort;
  return result;
}

AverageRisks risks_under(const Dataset& data, const Subgroups& subgroups, const Posterior& posterior,
                         const Conditions& conditions, const RiskOptions& options, const Context& context) {
  const RiskQuestion question = combinations(data.encoding, conditions.at);
  require_answerable(data, question);
  context.report("averaging risks", 0);
  const auto [answers, effort] = average_risks(data, subgroups, posterior, {&question, 1}, 1, options, context);
  const std::vector<std::string> outcomes = risk_classes(data.response);
  AverageRisks result{.effort = effort, .range = conditions.range()};
  for (std::size_t a = 0; a < question.size(); ++a) {
    for (std::size_t g = 0; g < subgroups.size(); ++g) {
      for (std::size_t k = 0; k < outcomes.size(); ++k) {
        const Subgroups::Subgroup& subgroup = subgroups.all()[g];
        result.risks.push_back({{settings_of(data.encoding, question[a]), subgroup.settings, outcomes[k]},
                                (subgroup.rows + data.stack.tables / 2) / data.stack.tables,
                                summarise(answers.front()(a, g, k), {}, options.level, conditions.above)});
        if (conditions.at.empty() && !subgroup.events.empty())
          result.risks.back().observed = subgroup.events[k] / subgroup.trials;
      }
    }
  }
  return result;
}

}  // namespace bayeslogit
