#include "bayeslogit/services/effects.hpp"

#include <algorithm>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/table/number.hpp"

namespace bayeslogit {
namespace {

std::size_t find_level(const InputColumn& column, const std::string& typed) {
  const std::optional<std::size_t> level = find_name(column.levels, typed);
  if (!level) {
    fail(Fault::usage, "{} is categorical, so it takes a level and no step, and {} is not one of {}.{}",
         quote(column.name), quote(typed), quoted_list(column.levels), suggestion(column.levels, typed));
  }
  if (*level == 0) {
    fail(Fault::usage, "{} is the reference level of {}. Name another level, or train with {}.", quote(typed),
         quote(column.name), option::ref);
  }
  return *level;
}

double read_step(const InputColumn& column, const std::string& typed) {
  const Number number = read_number(trimmed(typed), '.');
  if (number && std::isfinite(number.value) && number.value != 0) return number.value;
  fail(Fault::usage, "the step of {} must be a number other than 0, such as 10 or -0.5; not {}.", quote(column.name),
       quote(typed));
}

[[noreturn]] void refuse_column(const Encoding& encoding, std::span<const std::string> names, const std::string& name) {
  if (const auto term = find_name(encoding.term_names(), name); term && *term > 0) {
    fail(Fault::usage, "{} is a term. Name a column, such as {}: it moves in every term that holds it.", quote(name),
         quote(encoding.columns[encoding.inputs_of(encoding.terms[*term].variables.front()).front()].name));
  }
  if (names.empty()) fail(Fault::usage, "the model has no predictors, so {} has no effect in it.", quote(name));
  const std::string near = suggestion(names, name);
  fail(Fault::usage, "the model does not use a column {}.{}", quote(name),
       near.empty() ? " It uses " + quoted_list(names, 12) + "." : near);
}

Move parse_move(const Encoding& encoding, std::span<const std::size_t> movable, const std::string& typed) {
  std::vector<std::string> names;
  for (const std::size_t c : movable) names.push_back(encoding.columns[c].name);
  // Names and levels may hold '=' themselves, so the longest name that fits is taken.
  for (std::size_t end = typed.size(); end != std::string::npos && end > 0; end = typed.rfind('=', end - 1)) {
    std::string name = typed.substr(0, end);
    if (name.size() > 2 && name.front() == '`' && name.back() == '`') name = name.substr(1, name.size() - 2);
    const std::optional<std::size_t> found = find_name(names, name);
    if (!found) continue;
    const std::size_t c = movable[*found];
    if (end == typed.size()) return {c};
    const InputColumn& column = encoding.columns[c];
    if (column.is_categorical()) return {.column = c, .level = find_level(column, typed.substr(end + 1))};
    return {c, read_step(column, typed.substr(end + 1))};
  }
  refuse_column(encoding, names, typed.substr(0, typed.find('=')));
}

void note_extrapolation(const InputColumn& column, double step, Notes& notes) {
  const ColumnStats& spread = column.spread;
  if (spread.two_valued) {
    notes.push_back(
        message("{0} is only ever {1:g} or {2:g}, and a step takes rows to values never seen. Without one, {0} "
                "goes from {1:g} to {2:g}.",
                quote(column.name), spread.least, spread.greatest));
  } else if (std::abs(step) > spread.greatest - spread.least) {
    notes.push_back(message("a step of {:g} takes every row outside the range of {} seen, {:g} to {:g}.", step,
                            quote(column.name), spread.least, spread.greatest));
  }
}

void note_sampling(const RiskEffort& effort, Notes& notes) {
  if (effort.rows_sampled == 0) return;
  notes.push_back(message(
      "to save time, an effect is averaged over all rows at the posterior mean only{}; its spread about that comes "
      "from a random sample of {} rows or more.",
      effort.rows_at_centre > 0
          ? fmt::format(" (over {} of them for a column with many levels)", with_commas(effort.rows_at_centre))
          : "",
      with_commas(effort.rows_sampled)));
}

}  // namespace

std::vector<Move> parse_moves(const Encoding& encoding, std::span<const std::string> typed) {
  std::vector<Move> moves;
  const std::vector<std::size_t> movable = movable_columns(encoding);
  if (typed.empty()) {
    for (const std::size_t column : movable) moves.push_back({column});
  }
  for (const std::string& each : typed) moves.push_back(parse_move(encoding, movable, each));
  return moves;
}

Effects effects(const Study& study, std::span<const Move> moves, const RiskOptions& options, Notes& notes,
                const Context& context) {
  const Encoding& encoding = study.model.encoding;
  require_binary(study.model, "effects");
  if (options.population) require_groups(study.model, option::population);
  Effects result = average_effects(study.data, encoding, study.model.posterior, moves, options, context);
  std::vector<std::string> imputed;
  for (const Move& move : moves) {
    const InputColumn& column = encoding.columns[move.column];
    if (move.step) note_extrapolation(column, *move.step, notes);
    if (!column.is_categorical() && !column.is_auxiliary && study.data.bindings[move.column].has_missing &&
        std::ranges::count(imputed, column.name) == 0)
      imputed.push_back(column.name);
  }
  if (!imputed.empty()) {
    notes.push_back(
        message("in the effects of {}, a missing value moves from its imputed mean and still counts as missing.",
                quoted_list(imputed)));
  }
  for (const std::string& omitted : result.omitted)
    notes.push_back(message("there is no effect for the usual move of {}. Give a step, as in COLUMN=-1.", omitted));
  note_sampling(result.effort, notes);
  return result;
}

}  // namespace bayeslogit
