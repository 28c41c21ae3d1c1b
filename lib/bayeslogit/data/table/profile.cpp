#include "bayeslogit/data/table/profile.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/parallel/block_store.hpp"

namespace bayeslogit {
namespace {

std::string where(const Occurrences& seen, const std::string& name) {
  return fmt::format("{}, column {}: {}", place(seen.file, seen.line), quote(name), quote(seen.cell));
}

// Empty if the cell is neither a date nor below a limit, and NaN if it is a date that cannot be read.
template <class Record>
std::optional<double> read_on_request(std::string_view cell, char mark, DateOrder order, const Record& record) {
  if (const std::optional<double> half = read_below_limit(cell, mark)) {
    record(Reading::below_limit);
    return half;
  }
  const DateReadings date = read_date(cell);
  if (!date) return std::nullopt;
  record(Reading::date);
  if (date.is_certain()) return date.day_first;
  if (order != DateOrder::unknown) {
    const std::optional<double> days = order == DateOrder::day_first ? date.day_first : date.month_first;
    if (!days) record(Reading::other_order);
    return days.value_or(NAN);
  }
  record(!date.month_first ? Reading::day_first : !date.day_first ? Reading::month_first : Reading::undecided);
  return !date.month_first ? *date.day_first : !date.day_first ? *date.month_first : NAN;
}

}  // namespace

void Occurrences::operator+=(const Occurrences& later) {
  if (count > 0) {
    count += later.count;
  } else if (later) {
    *this = later;
  }
}

std::uint64_t Profile::missing() const {
  std::uint64_t total = 0;
  for (const auto& [token, count] : missing_counts) total += count;
  return total;
}

DateOrder Profile::date_order() const {
  const std::uint64_t day_first = seen(Reading::day_first).count;
  const std::uint64_t month_first = seen(Reading::month_first).count;
  if (day_first + month_first == 0) return DateOrder::unknown;
  return day_first >= month_first ? DateOrder::day_first : DateOrder::month_first;
}

bool Profile::is_mostly_numbers() const {
  return text.count == 0 || (numbers() > 0 && (text.count == 1 || 20 * text.count <= numbers() + text.count));
}

void Profile::operator+=(const Profile& later) {
  cells += later.cells;
  for (const auto& [token, count] : later.missing_counts) missing_counts[token] += count;
  for (const auto& [unit, cells_in_it] : later.units) units[unit] += cells_in_it;
  for (const auto& [kind, cells_of_it] : later.readings) readings[kind] += cells_of_it;
  for (const auto kind : {&Profile::text, &Profile::codes, &Profile::grouped, &Profile::decorated, &Profile::infinite,
                          &Profile::other_mark}) {
    this->*kind += later.*kind;
  }
}

bool NumberReader::is_missing(std::string_view cell) const {
  const Number number = rules_.missing.include_numbers() ? read_number(cell, mark_) : Number();
  return rules_.missing.match(cell) || (number.form == Number::Form::plain && rules_.missing.match(number.value));
}

std::string NumberReader::as_text(double number) const {
  std::string text = std::isnan(number) ? "" : number_text(number);
  std::ranges::replace(text, '.', mark_);
  return text;
}

std::string NumberReader::level(std::string_view cell) const {
  std::string text = level_text(cell);
  if (!rules_.labels) return text;
  const auto code = rules_.labels->code_of_label.find(text);
  auto found = rules_.labels->level_of_code.find(code == rules_.labels->code_of_label.end() ? text : code->second);
  if (found == rules_.labels->level_of_code.end())
    found = rules_.labels->level_of_code.find(canonical_number(text, mark_));
  return found == rules_.labels->level_of_code.end() ? text : found->second;
}

std::string NumberReader::level(double number) const {
  if (!rules_.labels) return as_text(number);
  const auto found = rules_.labels->level_of_code.find(number_text(number));
  return found == rules_.labels->level_of_code.end() ? as_text(number) : found->second;
}

double NumberReader::read(std::string_view cell, const Origin& file, std::uint64_t line, Profile& profile,
                          std::uint64_t count) const {
  using Form = Number::Form;
  Number number = read_number(cell, mark_);
  if (!number && either_mark_) number = read_number(cell, other_mark(mark_));
  if ((number && rules_.missing.match(number.value)) ||
      (!number && (rules_.missing.match(cell) || rules_.missing.match_lettered(cell)))) {
    profile.missing_counts[std::string(cell)] += count;
    return NAN;
  }
  if (!number && rules_.labels) {
    const auto code = rules_.labels->code_of_label.find(level_text(cell));
    if (code != rules_.labels->code_of_label.end()) number = read_number(code->second, '.');
  }
  const bool is_serial = number && is_serial_date(number.value);
  if (number.form == Form::plain && !is_serial) return number.value;
  const auto record = [&](Occurrences& kind) {
    if (!kind) kind = {0, file, line, std::string(cell)};
    kind.count += count;
  };
  if (is_serial || (!number && rules_.refuses_dates && read_date(cell))) {
    record(profile.readings[is_serial ? Reading::serial_date : Reading::date_among_numbers]);
    return NAN;
  }
  if (!number && rules_.numeric) {
    const auto record_reading = [&](Reading kind) { record(profile.readings[kind]); };
    const char mark = either_mark_ && !read_below_limit(cell, mark_) ? other_mark(mark_) : mark_;
    if (const std::optional<double> value = read_on_request(cell, mark, *rules_.numeric, record_reading)) return *value;
  }
  Occurrences& seen = number.form == Form::code              ? profile.codes
                      : number.form == Form::grouped         ? profile.grouped
                      : number.form == Form::decorated       ? profile.decorated
                      : number.form == Form::infinite        ? profile.infinite
                      : read_number(cell, other_mark(mark_)) ? profile.other_mark
                                                             : profile.text;

  record(seen);
  if (!number.unit.empty() && number.value != 0) record(profile.units[std::string(number.unit)]);
  return number && number.form != Form::infinite ? number.value : NAN;
}

void NumberReader::read_typed(const Cells& cells, const CellSpan& span, Profile& profile, double* out) const {
  const ColumnView& view = *cells.typed(span.column);
  std::fill(out + span.rows, out + padded(span.rows), 0.0);
  bool all_read = view.numbers != nullptr;
  for (std::size_t n = 0; view.numbers && n < span.rows; ++n) {
    out[n] = view.number(cells.index_in_view(span.first_row + n));
    all_read &= std::isfinite(out[n]);
  }
  if (all_read && !rules_.missing.include_numbers() && !rules_.last_date) return;
  std::uint64_t gaps = 0;
  for (std::size_t n = 0, row = span.first_row; n < span.rows; ++n, ++row) {
    if (!view.numbers) {
      out[n] = read(view.text(cells.index_in_view(row)), cells.origin(), cells.line(row), profile);
    } else if (std::isnan(out[n])) {
      out[n] = NAN;  // one bit pattern, as fingerprints need
      ++gaps;
    } else if (std::isinf(out[n]) || is_missing(out[n]) || is_serial_date(out[n])) {
      out[n] = read(as_text(out[n]), cells.origin(), cells.line(row), profile);
    }
  }
  if (gaps > 0) profile.missing_counts[""] += gaps;
}

void NumberReader::read(const Cells& cells, const CellSpan& span, Profile& profile, double* out) const {
  profile.cells += span.rows;
  if (cells.typed(span.column)) return read_typed(cells, span, profile, out);
  const bool all_read = kernels::parse_decimals(cells.column(span.column, span.first_row, span.rows), mark_, out);
  std::fill(out + span.rows, out + padded(span.rows), 0.0);
  if (all_read && !rules_.missing.include_numbers() && !rules_.last_date) return;
  for (std::size_t n = 0; n < span.rows; ++n) {
    if (!std::isnan(out[n]) && !is_missing(out[n]) && !is_serial_date(out[n])) continue;
    const std::size_t row = span.first_row + n;
    out[n] = read(cells.cell(row, span.column), cells.origin(), cells.line(row), profile);
  }
}

void require_numbers(const Profile& profile, const std::string& name, const Message& remedies) {
  if (const Occurrences& text = profile.text ? profile.text : profile.other_mark; text.file.is_in_memory())
    fail(Fault::data, "{} is not a finite number. Correct it, or give NaN if it is missing.", where(text, name));
  if (profile.infinite.file.is_in_memory()) {
    fail(Fault::data, "{}, column {}: the value is infinite. Correct it, or make it NaN if it is missing.",
         place(profile.infinite.file, profile.infinite.line), quote(name));
  }
  if (profile.other_mark) {
    fail(Fault::data,
         "{} is a number only if its decimal mark differs from the rest of the file's. Name the mark with {} or {} and "
         "use it throughout{}.",
         where(profile.other_mark, name), Option{"decimal", ","}, Option{"decimal", "."}, remedies);
  }
  if (profile.text) {
    fail(Fault::data, "{} is not a number{}. Correct it, or list it in {} if it stands for a missing value{}.",
         where(profile.text, name),
         profile.text.count > 1 ? fmt::format(" (the first of {} such cells)", with_commas(profile.text.count)) : "",
         Option{"na"}, remedies);
  }
  if (profile.infinite) {
    fail(Fault::data, "{} is infinite. Correct it, or list it in {} if it stands for a missing value.",
         where(profile.infinite, name), Option{"na"});
  }
  if (const Occurrences date = profile.seen(Reading::undecided)) {
    fail(Fault::data,
         "{} could have the day or the month first, and nothing settles which. Write the dates as 2023-01-31.",
         where(date, name));
  }
  if (const Occurrences date = profile.seen(Reading::other_order)) {
    fail(Fault::data,
         "{} has the day and the month in another order than the other dates that the model has seen. Write the dates "
         "as 2023-01-31.",
         where(date, name));
  }
  if (const Occurrences serial = profile.seen(Reading::serial_date)) {
    fail(Fault::data,
         "{} is a bare number, but training had dates here. It may be a spreadsheet's serial date. Write the dates as "
         "2023-01-31.",
         where(serial, name));
  }
  if (const Occurrences date = profile.seen(Reading::date_among_numbers)) {
    fail(Fault::data,
         "{} is a date, but training had bare numbers here, such as a spreadsheet's serial dates. Give such numbers, "
         "or train again with the dates written as 2023-01-31.",
         where(date, name));
  }
}

void require_one_unit(const Profile& profile, const std::string& name, std::uint64_t nonzero) {
  const auto& [unit, first] = *profile.units.begin();
  if (profile.units.size() > 1) {
    const Occurrences& second = profile.units.rbegin()->second;
    fail(Fault::data, "{} is in another unit than {} ({}). Put the whole column in one unit.", where(second, name),
         quote(first.cell), place(first.file, first.line));
  }
  if (unit == "%" && first.count < nonzero) {
    fail(Fault::data,
         "{} is a percentage, but the column also has {} without the sign, which could be percentages or shares of 1. "
         "Write the whole column one way.",
         where(first, name), counted(nonzero - first.count, "number"));
  }
}

std::string note_on_format(const Occurrences& formatted, const std::string& name, char mark) {
  const Number number = read_number(formatted.cell, mark);
  return fmt::format("{} holds formatted numbers: read {} ({}) as {}.", quote(name), quote(formatted.cell),
                     place(formatted.file, formatted.line),
                     number_text((number ? number : read_number(formatted.cell, other_mark(mark))).value));
}

void require_unambiguous(const Profile& profile, const std::string& name) {
  const std::string& grouped = profile.grouped.cell;
  const bool either =
      grouped.find_first_of(".,") != std::string::npos && read_number(grouped, ',') && read_number(grouped, '.');
  const Occurrences& seen = either ? profile.grouped : profile.doubtful;
  if (!seen) return;
  fail(Fault::data, "{} could have a decimal {} or a thousands separator. Name the decimal mark: {} or {}",
       where(seen, name), seen.cell.find(',') != std::string::npos ? "comma" : "point", Option{"decimal", ","},
       Option{"decimal", "."});
}

}  // namespace bayeslogit
