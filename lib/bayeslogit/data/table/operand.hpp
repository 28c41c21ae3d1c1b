// Columns as an expression sees them.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include "bayeslogit/data/table/profile.hpp"

namespace bayeslogit {

// A value that is no number, or the result of arithmetic that has none, as log(0). A missing value is NaN.
inline constexpr double not_a_value = HUGE_VAL;

// Text, and the number that it stands for in arithmetic.
struct CellValue {
  double number = NAN;
  std::string text;
  double day = NAN;           // of a date: the day that it names, in its own zone; not_a_value if that is in doubt
  bool is_whole_day = false;  // a date without a time
};

// Of a cell that is not missing. Besides numbers it reads true and false, and dates that leave no doubt.
CellValue cell_value(std::string text, char decimal_mark);
// Of any cell, under its column's rules. It records in `profile` what it meets.
CellValue cell_value(const std::string& text, const NumberReader& reader, const Origin& file, std::uint64_t line,
                     Profile& profile);
// A labelled level counts as its code in arithmetic. `labels` may be null.
CellValue with_code(CellValue value, const ValueLabels* labels);

// One column of a block of rows: numbers, or codes into `values`.
struct Operand {
  const double* numbers = nullptr;
  const std::int32_t* codes = nullptr;
  const CellValue* values = nullptr;  // at code + 1, so that a missing cell's comes first

  double number(std::size_t row) const { return codes ? values[codes[row] + 1].number : numbers[row]; }
  // For a message.
  std::string cell(std::size_t row) const;
};

}  // namespace bayeslogit
