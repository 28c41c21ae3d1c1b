#include "bayeslogit/data/table/dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <string>

#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

struct DateField {
  int value = 0;
  std::size_t digits = 0;  // 0 for the name of a month
};

std::string_view pop_span_of(std::string_view& text, std::string_view bytes) {
  const std::string_view span = text.substr(0, text.find_first_not_of(bytes));
  text.remove_prefix(span.size());
  return span;
}

std::optional<DateField> pop_date_field(std::string_view& text) {
  if (const std::string_view digits = pop_span_of(text, decimal_digits); !digits.empty()) {
    DateField field{0, digits.size()};
    std::from_chars(digits.data(), digits.data() + digits.size(), field.value);
    return digits.size() <= 2 || digits.size() == 4 ? std::optional(field) : std::nullopt;
  }
  constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                    "may",       "june",     "july",     "august",
                                                    "september", "october",  "november", "december"};
  const std::string_view word = pop_span_of(text, "abcdefghijklmnopqrstuvwxyz");
  const auto* month = std::ranges::find_if(months, [&](std::string_view name) { return name.starts_with(word); });
  if (word.size() < 3 || month == months.end()) return std::nullopt;
  return DateField{static_cast<int>(month - months.begin()) + 1, 0};
}

bool pop_word(std::string_view& text, std::string_view word) {
  if (!text.starts_with(word)) return false;
  text = trimmed(text.substr(word.size()));
  return true;
}

// The seconds by which a zone such as "z", "+03:00", "-0500" or "gmt+1" is ahead of UTC. No zone counts as UTC.
std::optional<int> zone_offset(std::string_view text) {
  if (text == "z") return 0;
  if (!pop_word(text, "utc")) pop_word(text, "gmt");
  if (text.empty()) return 0;
  const int sign = pop_word(text, "+") ? 1 : pop_word(text, "-") || pop_word(text, "\u2212") ? -1 : 0;
  std::string digits(pop_span_of(text, decimal_digits));
  if (digits.empty()) return std::nullopt;
  if (digits.size() <= 2) digits += text.size() == 3 && pop_word(text, ":") ? pop_span_of(text, decimal_digits) : "00";
  int clock = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), clock);
  if (sign == 0 || !text.empty() || digits.size() > 4 || clock > 1400 || clock % 100 >= 60) return std::nullopt;
  return sign * (clock / 100 * 3600 + clock % 100 * 60);
}

// The days from midnight UTC, in a tail such as " 14:30", " 2:30 pm" or "t14:30:05.2+03:00".
std::optional<double> time_of_day(std::string_view text) {
  if (text.empty()) return 0;
  if (pop_span_of(text, " t:,").empty()) return std::nullopt;
  std::array<int, 3> parts{};
  std::size_t count = 0;
  do {
    const std::optional<DateField> field = pop_date_field(text);
    if (!field || field->digits == 0 || field->value > (count == 0 ? 23 : 60)) return std::nullopt;
    parts[count++] = field->value;
  } while (count < parts.size() && !pop_span_of(text, ":").empty());
  if (count == 3 && !pop_span_of(text, ".").empty()) pop_span_of(text, decimal_digits);
  text = trimmed(text);
  const bool is_afternoon = pop_word(text, "pm");
  if (is_afternoon || pop_word(text, "am")) {
    if (parts[0] > 12) return std::nullopt;
    parts[0] = parts[0] % 12 + (is_afternoon ? 12 : 0);
  }
  const std::optional<int> offset = zone_offset(text);
  if (count < 2 || !offset) return std::nullopt;
  return (parts[0] * 3600 + parts[1] * 60 + parts[2] - *offset) / 86400.0;
}

}  // namespace

DateReadings read_date(std::string_view cell) {
  if (cell.size() < 8 || cell.size() > 48) return {};
  const std::string folded = case_folded(cell);
  std::string_view text = folded;
  std::array<DateField, 3> fields;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (i > 0 && pop_span_of(text, "-/., ").size() > 2) return {};
    const std::optional<DateField> field = pop_date_field(text);
    if (!field) return {};
    fields[i] = *field;
  }
  const std::optional<double> time = time_of_day(text);
  const auto date = [&](DateField year, DateField month, DateField day) -> std::optional<double> {
    if (!time || year.digits != 4 || month.digits > 2 || day.digits == 0 || day.digits > 2) return std::nullopt;
    const auto found = std::chrono::year(year.value) / month.value / day.value;
    if (!found.ok()) return std::nullopt;
    return static_cast<double>(std::chrono::sys_days(found).time_since_epoch().count()) + *time;
  };
  const auto [first, second, third] = fields;
  DateReadings readings{date(third, second, first), date(third, first, second)};
  if (first.digits == 4) readings.day_first = readings.month_first = date(first, second, third);
  if (first.digits == 0) readings.day_first = readings.month_first;
  if (second.digits == 0) readings.month_first = readings.day_first;
  readings.spells_order = first.digits == 4 || first.digits == 0 || second.digits == 0;
  if (!text.empty()) readings.time = time;
  return readings;
}

std::string time_text(double days) {
  const long long seconds = std::llround(days * 86400);
  return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

std::string date_text(double days) {
  if (!(days >= -719'162 && days < 2'932'896)) return fmt::format("{}", days);
  // Rounding to a thousandth of a second undoes that of the file. What is left of a second is dropped, as in read_date.
  const double seconds = std::floor(days * 86400 + 0.0005);
  const double day = std::floor(seconds / 86400);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(static_cast<int>(day)))};
  return fmt::format("{:04}-{:02}-{:02}{}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()},
                     seconds == day * 86400 ? "" : " " + time_text(seconds / 86400 - day));
}

}  // namespace bayeslogit
