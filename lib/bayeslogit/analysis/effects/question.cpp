#include "bayeslogit/analysis/effects/question.hpp"

#include <algorithm>
#include "bayeslogit/data/design/levels.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/message.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

std::string unquoted(std::string_view text) {
  text = trimmed(text);
  return std::string(text.size() > 2 && text.front() == '`' && text.back() == '`' ? text.substr(1, text.size() - 2)
                                                                                  : text);
}

// A column of the model, with what training read in it.
struct Settable : InputColumn {
  std::vector<std::pair<std::string, std::string>> labels;  // each code with its label
  std::optional<double> last_date;

  Settable(const InputColumn& column, const ReadOptions& reading) : InputColumn(column) {
    for (const CodebookEntry& entry : reading.codebook) {
      if (entry.name == name) labels = entry.values;
    }
    for (const NumericColumn& numeric : reading.numeric) {
      if (find_name({&name, 1}, trimmed(numeric.name))) last_date = numeric.last_date;
    }
  }
};

// A number, or the index of a level. A value that has a label may be typed as that or as its code.
std::optional<double> find_value(const Settable& column, const std::string& typed) {
  std::string text = unquoted(typed);
  if (column.is_categorical()) {
    if (const auto level = find_name(column.levels, text)) return static_cast<double>(*level);
    for (const auto& [code, label] : column.labels) {
      if (code == canonical_number(text, '.') && find_name(column.levels, label)) return find_value(column, label);
    }
    if (const auto level = LevelIndex(column).find(level_text(text), '.')) return *level;
    return std::nullopt;
  }
  const auto labelled = std::ranges::find_if(column.labels, [&](const auto& value) { return value.second == text; });
  if (labelled != column.labels.end() && !read_number(text, '.')) text = labelled->first;
  const CellValue value = cell_value(text, '.');
  if (!std::isfinite(value.number)) return std::nullopt;
  const bool is_date = std::isfinite(value.day);
  if (is_date && !column.last_date && is_serial_date(column.spread.least, value.number)) {
    fail(
        Fault::usage,
        "{} is a date, but {} held bare numbers in training, such as a spreadsheet's serial dates. Give such a number.",
        quote(typed), quote(column.name));
  }
  if (!is_date && column.last_date && is_serial_date(value.number, *column.last_date)) {
    fail(Fault::usage, "{} held dates in training, and {} may be a spreadsheet's serial date. Write it as 2023-01-31.",
         quote(column.name), quote(typed));
  }
  return value.number;
}

double require_value(const Settable& column, const std::string& typed) {
  if (const auto value = find_value(column, typed)) return *value;
  if (!column.is_categorical())
    fail(Fault::usage, "{} is numeric, and {} is no number.", quote(column.name), quote(typed));
  fail(Fault::usage, "{} is categorical, and {} is not one of its levels, {}.{}", quote(column.name), quote(typed),
       quoted_list(column.levels), suggestion(column.levels, typed));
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

struct Named {
  std::size_t column;
  std::optional<std::string> value;  // what follows the '='
};

Named read_named(const Encoding& encoding, const std::string& typed) {
  const std::vector<std::size_t> movable = settable_columns(encoding);
  const auto names = mapped(movable, [&](std::size_t c) { return encoding.columns[c].name; });
  // Names and levels may hold '=' themselves, so the longest name that fits is taken.
  for (std::size_t end = typed.size(); end != std::string::npos && end > 0; end = typed.rfind('=', end - 1)) {
    if (const auto found = find_name(names, unquoted(typed.substr(0, end))))
      return {movable[*found], end == typed.size() ? std::nullopt : std::optional(typed.substr(end + 1))};
  }
  refuse_column(encoding, names, typed.substr(0, typed.find('=')));
}

// A level may hold dots too, so the first split into two values is taken.
std::array<double, 2> read_ends(const Settable& column, const std::string& text) {
  for (std::size_t at = text.find(".."); at != std::string::npos; at = text.find("..", at + 1)) {
    const std::optional<double> from = find_value(column, text.substr(0, at));
    const std::optional<double> to = find_value(column, text.substr(at + 2));
    if (!from || !to) continue;
    if (*from == *to)
      fail(Fault::usage, "{} goes from a value of {} to the same value. Give two different ones.", quote(text),
           quote(column.name));
    return {*from, *to};
  }
  const std::size_t at = text.find("..");
  return {require_value(column, text.substr(0, at)), require_value(column, text.substr(at + 2))};
}

// The ends, and between them the multiples of a round number that makes at most 50 steps.
std::vector<double> range_values(const Settable& column, const std::string& text) {
  const std::array<double, 2> ends = read_ends(column, text);
  const auto [least, greatest] = std::minmax(ends[0], ends[1]);
  const double gap = std::max(greatest / 50 - least / 50, looks_whole(column.spread) ? 1 : 1e-300);
  const double power = std::floor(std::log10(gap));
  const double leading = gap / std::pow(10.0, power) - 1e-9;
  const double digit = leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10;
  const double step = digit * std::pow(10.0, power);
  std::vector<double> values{least};
  for (int i = 1; i <= 51 && !column.spread.two_valued; ++i) {
    const double x =
        read_number(fmt::format("{:.0f}e{:.0f}", (std::floor(least / step) + i) * digit, power), '.').value;
    if (x > least && x < greatest) values.push_back(x + 0.0);
  }
  values.push_back(greatest);
  return values;
}

Move parse_move(const Encoding& encoding, const ReadOptions& reading, const std::string& typed) {
  const auto [c, text] = read_named(encoding, typed);
  const Settable column(encoding.columns[c], reading);
  if (column.is_grouping && (!text || text->find("..") == std::string::npos)) {
    fail(Fault::usage,
         "{} names groups, which have no reference level. For a result in each group, use {} {}. To move every row "
         "from one group to another, write {}.",
         quote(column.name), Option{"by"}, printable(column.name), quote(column.name + "=FROM..TO"));
  }
  if (!text) return {c};
  const bool is_level = column.is_categorical() && find_value(column, *text);
  if ((!is_level || column.is_grouping) && text->find("..") != std::string::npos)
    return {.column = c, .ends = read_ends(column, *text)};
  if (!column.is_categorical()) return {c, read_step(column, *text)};
  const auto level = static_cast<std::size_t>(require_value(column, *text));
  if (level == 0 && column.varies()) {
    fail(Fault::usage, "{} is the reference level of {}. Name another level, or say what to compare it with, as in {}.",
         quote(*text), quote(column.name), quote(column.name + "=" + column.levels[1] + ".." + column.levels[0]));
  }
  return {.column = c, .level = level};
}

Division parse_division(const Encoding& encoding, std::string_view typed) {
  const auto names = mapped(encoding.columns, &InputColumn::name);
  const auto spelt = [&](const std::string& name) {
    const std::optional<std::size_t> found = find_name(names, name);
    return found ? names[*found] : name;
  };
  const bool is_bins = typed.starts_with("bins(");
  if (!typed.ends_with(')') || !(is_bins || typed.starts_with("factor("))) return {spelt(unquoted(typed))};
  const std::size_t first = typed.find('(') + 1;
  const std::vector<std::string> parts = split_list(std::string(typed.substr(first, typed.size() - first - 1)), true);
  Division division{spelt(unquoted(parts.front())), {}, !is_bins};
  bool is_sound = is_bins == (parts.size() > 1);
  for (const std::string& part : std::span(parts).subspan(1)) {
    const Number cut = read_number(trimmed(part), '.');
    is_sound =
        is_sound && cut && std::isfinite(cut.value) && (division.cuts.empty() || cut.value > division.cuts.back());
    division.cuts.push_back(cut.value);
  }
  if (!is_sound)
    fail(Fault::usage, "{}: cannot read {}. Write bins(COLUMN, CUT, ...) with rising numbers, or factor(COLUMN).",
         Option{"by"}, quote(typed));
  return division;
}

}  // namespace

std::vector<Move> parse_moves(const Encoding& encoding, const ReadOptions& reading,
                              std::span<const std::string> typed) {
  return mapped(typed, [&](const std::string& each) { return parse_move(encoding, reading, each); });
}

std::vector<Assignment> parse_assignments(const Encoding& encoding, const ReadOptions& reading,
                                          std::span<const std::string> typed) {
  std::vector<Assignment> assignments;
  for (const std::string& each : typed) {
    const auto [c, text] = read_named(encoding, each);
    const Settable column(encoding.columns[c], reading);
    if (!text || text->empty())
      fail(Fault::usage, "{} takes a column and its values, as in {}.", Option{"at"},
           quote(column.name + "=" +
                 value_text(column, column.is_categorical() ? 0 : round_value(column.spread, column.spread.mean))));
    if (contains(assignments, c, &Assignment::column))
      fail(Fault::usage, "{} sets {} twice. Give its values together, with commas between them.", Option{"at"},
           quote(column.name));
    Assignment& assignment = assignments.emplace_back(Assignment{c});
    const bool is_one_level = column.is_categorical() && find_value(column, *text);
    for (const std::string& item : is_one_level ? std::vector{*text} : split_list(*text, false)) {
      const bool is_range = !column.is_categorical() && item.find("..") != std::string::npos;
      assignment.is_range = assignment.is_range || (is_range && !column.spread.two_valued);
      for (const double value :
           is_range ? range_values(column, unquoted(item)) : std::vector{require_value(column, item)}) {
        add_once(assignment.values, value);
      }
    }
  }
  return assignments;
}

std::vector<Division> parse_divisions(const Encoding& encoding, std::span<const std::string> typed) {
  std::vector<Division> divisions;
  for (const std::string& list : typed) {
    for (const std::string& item : split_list(list, true)) {
      if (trimmed(item).empty())
        fail(Fault::usage, "{} takes columns, with commas between them; not {}.", Option{"by"}, quote(list));
      Division division = parse_division(encoding, trimmed(item));
      if (contains(divisions, division.column, &Division::column))
        fail(Fault::usage, "{} names {} twice.", Option{"by"}, quote(division.column));
      divisions.push_back(std::move(division));
    }
  }
  return divisions;
}

}  // namespace bayeslogit
