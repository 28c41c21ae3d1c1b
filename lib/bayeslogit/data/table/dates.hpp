// Dates as numbers of days since 1 January 1970.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bayeslogit {

enum class DateOrder { unknown, day_first, month_first };

// What a cell means if its day comes before its month, and if it comes after. Where its spelling leaves no doubt, as in
// 2023-01-02 or 2 Jan 2023, both hold that one date. A time of day adds a fraction, in UTC if it has a zone.
struct DateReadings {
  std::optional<double> day_first;
  std::optional<double> month_first;
  std::optional<double> time;  // that fraction. A zone can take it below 0 or above 1
  bool spells_order = false;   // as the year does by coming first, or the month by its name

  explicit operator bool() const { return day_first || month_first; }
  bool is_certain() const { return day_first && day_first == month_first; }
};

// A year must have four digits.
DateReadings read_date(std::string_view cell);

// 2023-01-31, and then the time unless it is midnight. Outside the years 1 to 9999 it is the bare number.
std::string date_text(double days);
// 14:30:05, to the nearest second. The hours may pass 24.
std::string time_text(double days);

// 1 January 1970 in a spreadsheet's usual count of days.
inline constexpr double serial_of_1970 = 25'569;

// Whether a bare number lies nearer to `date` as a spreadsheet's serial date than as days since 1970. Forms such as
// 20230131 and seconds since 1970 lie further still.
constexpr bool is_serial_date(double number, double date) { return number > date + serial_of_1970 / 2; }

}  // namespace bayeslogit
