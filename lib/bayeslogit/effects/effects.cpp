#include "bayeslogit/effects/effects.hpp"

#include <algorithm>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"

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

// Adds the effects that the question will answer.
RiskQuestion pose(const Encoding& encoding, const Move& move, std::vector<Effect>& effects) {
  const InputColumn& column = encoding.columns[move.column];
  const ColumnStats& spread = column.spread;
  RiskQuestion question{.column = move.column, .values = {0}, .against_first = true};
  if (column.is_categorical()) {
    for (std::size_t k = move.level.value_or(1); k <= move.level.value_or(column.levels.size() - 1); ++k) {
      question.values.push_back(static_cast<double>(k));
      effects.push_back(
          {column.name + "[" + column.levels[k] + "]", move.column, {}, column.levels.front(), column.levels[k]});
    }
  } else if (spread.two_valued && !move.step) {
    question.values = {spread.least, spread.greatest};
    effects.push_back({column.name, move.column, spread.scale(), fmt::format("{:.15g}", spread.least),
                       fmt::format("{:.15g}", spread.greatest)});
  } else {
    if (move.step) require_defined(encoding, move.column, *move.step);
    question.are_steps = true;
    question.values.push_back(move.step.value_or(round_step(spread)));
    effects.push_back({column.name, move.column, question.values.back()});
  }
  return question;
}

}  // namespace

double round_step(const ColumnStats& spread) {
  const double power = std::floor(std::log10(spread.sd));
  const double leading = spread.sd / std::pow(10.0, power);
  const int digit = leading * leading < 2 ? 1 : leading * leading < 10 ? 2 : leading * leading < 50 ? 5 : 10;
  const double step = std::stod(fmt::format("{}e{:.0f}", digit, power));
  const auto is_whole = [](double x) { return x == std::floor(x); };
  const bool counts = is_whole(spread.least) && is_whole(spread.origin) && is_whole(spread.greatest) &&
                      spread.greatest - spread.least >= 2;
  return counts ? std::max(step, 1.0) : step;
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

Effects average_effects(const Dataset& data, const Encoding& encoding, const Posterior& posterior,
                        std::span<const Move> moves, const RiskOptions& options, const Context& context) {
  Effects result;
  std::vector<RiskQuestion> questions;
  for (const Move& move : moves) {
    std::vector<Effect> effects;
    RiskQuestion question = pose(encoding, move, effects);
    const std::string& name = encoding.columns[move.column].name;
    const std::optional<std::string> obstacle = why_unanswerable(data, encoding, question);
    if (obstacle && move.step)
      fail(Fault::usage, "after a step of {:g} in {}, {}. Give another step.", *move.step, quote(name), *obstacle);
    if (obstacle) {
      result.omitted.push_back(fmt::format("{}, since {}", quote(name), *obstacle));
      continue;
    }
    questions.push_back(std::move(question));
    std::ranges::move(effects, std::back_inserter(result.effects));
  }
  context.report("averaging effects", 0);
  const RiskAnswers answers =
      average_risks(data, encoding, posterior, questions, encoding.columns.size(), options, context);
  auto effect = result.effects.begin();
  for (const std::vector<Risk>& risks : answers.risks) {
    for (const Risk& risk : risks) (effect++)->change = risk;
  }
  result.effort = answers.effort;
  return result;
}

}  // namespace bayeslogit
