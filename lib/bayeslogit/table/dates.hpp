// Dates as numbers of days since 1 January 1970.
#pragma once

#include <optional>
#include <string_view>

namespace bayeslogit {

enum class DateOrder { unknown, day_first, month_first };

// What a cell means if its day comes before its month, and if it comes after. Where its spelling leaves no doubt, as in
// 2023-01-02 or 2 Jan 2023, both hold that one date. A time of day adds a fraction.
struct DateReadings {
  std::optional<double> day_first;
  std::optional<double> month_first;

  explicit operator bool() const { return day_first || month_first; }
  bool is_certain() const { return day_first && day_first == month_first; }
};

// A year must have four digits.
DateReadings read_date(std::string_view cell);

}  // namespace bayeslogit
