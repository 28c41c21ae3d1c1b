#include "bayeslogit/table/dates.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <string>

#include "bayeslogit/base/text.hpp"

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

// The share of a day in a tail such as " 14:30", " 2:30 pm" or "t14:30:05.2z".
std::optional<double> time_of_day(std::string_view text) {
  if (text.empty()) return 0;
  if (pop_span_of(text, " t:").empty()) return std::nullopt;
  std::array<int, 3> parts{};
  std::size_t count = 0;
  do {
    const std::optional<DateField> field = pop_date_field(text);
    if (!field || field->digits == 0 || field->value > (count == 0 ? 23 : 60)) return std::nullopt;
    parts[count++] = field->value;
  } while (count < parts.size() && !pop_span_of(text, ":").empty());
  if (count == 3 && !pop_span_of(text, ".").empty()) pop_span_of(text, decimal_digits);
  text = trimmed(text);
  const bool twelve_hours = (text == "am" || text == "pm") && parts[0] <= 12;
  if (twelve_hours) parts[0] = parts[0] % 12 + (text == "pm" ? 12 : 0);
  if (count < 2 || !(twelve_hours || text.empty() || text == "z" || text == "utc" || text == "+00:00"))
    return std::nullopt;
  return (parts[0] * 3600 + parts[1] * 60 + parts[2]) / 86400.0;
}

}  // namespace

DateReadings read_date(std::string_view cell) {
  if (cell.size() < 8 || cell.size() > 40) return {};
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
  if (first.digits == 4) return {date(first, second, third), date(first, second, third)};
  const DateReadings readings{date(third, second, first), date(third, first, second)};
  if (first.digits == 0) return {readings.month_first, readings.month_first};
  if (second.digits == 0) return {readings.day_first, readings.day_first};
  return readings;
}

}  // namespace bayeslogit
