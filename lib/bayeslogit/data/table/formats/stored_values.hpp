// What the numbers in Stata, SPSS, SAS and Excel files stand for.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace bayeslogit {

// The shortest decimal that rounds to x, so that a stored 0.1 equals a typed one. A whole number stays as it is.
double as_typed(float x);

// A date is stored as a count of units since an epoch.
struct DateScale {
  double epoch = 0;  // in days since 1970
  double units_a_day = 1;

  double days(double stored) const { return epoch + stored / units_a_day; }
};

// Of a column's display format. They are empty unless it shows a date.
std::optional<DateScale> stata_dates(std::string_view format);
std::optional<DateScale> spss_dates(std::string_view format);
std::optional<DateScale> sas_dates(std::string_view format);

enum class CellStyle : std::uint8_t { number, date, time };

// Of a workbook's number format, which is built in or has a code such as dd/mm/yyyy.
CellStyle built_in_style(long format);
CellStyle style_of_code(std::string_view code);

}  // namespace bayeslogit
