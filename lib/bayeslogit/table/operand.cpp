#include "bayeslogit/table/operand.hpp"

#include "bayeslogit/base/text.hpp"
#include "bayeslogit/table/dates.hpp"
#include "bayeslogit/table/number.hpp"

namespace bayeslogit {

CellValue cell_value(std::string text, char decimal_mark) {
  if (const Number number = read_number(text, decimal_mark))
    return {std::isfinite(number.value) ? number.value : not_a_value, std::move(text)};
  const DateReadings date = read_date(text);
  const double number = date.is_certain() ? *date.day_first : read_truth(text).value_or(not_a_value);
  return {number, std::move(text)};
}

CellValue cell_value(const std::string& text, const NumberReader& reader, const std::string& file, std::uint64_t line,
                     Profile& profile) {
  const std::uint64_t missing_before = profile.missing();
  const double number = reader.read(text, file, line, profile);
  return std::isnan(number) && profile.missing() == missing_before ? cell_value(text, reader.mark())
                                                                   : CellValue{number, text};
}

std::string Operand::cell(std::size_t row) const {
  if (std::isnan(number(row))) return "missing";
  return codes ? quote(values[codes[row] + 1].text) : number_text(numbers[row]);
}

}  // namespace bayeslogit
