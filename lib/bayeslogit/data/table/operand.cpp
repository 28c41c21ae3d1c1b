#include "bayeslogit/data/table/operand.hpp"

#include "bayeslogit/data/table/dates.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

CellValue date_value(double days, const DateReadings& date, std::string text) {
  return {days, std::move(text), std::round(days - date.time.value_or(0)), !date.time};
}

}  // namespace

CellValue cell_value(std::string text, char decimal_mark) {
  if (const Number number = read_number(text, decimal_mark))
    return {std::isfinite(number.value) ? number.value : not_a_value, std::move(text)};
  const DateReadings date = read_date(text);
  if (date.is_certain()) return date_value(*date.day_first, date, std::move(text));
  if (date) return {not_a_value, std::move(text), not_a_value};
  const double number = read_truth(text).value_or(not_a_value);
  return {number, std::move(text)};
}

CellValue cell_value(const std::string& text, const NumberReader& reader, const Origin& file, std::uint64_t line,
                     Profile& profile) {
  const std::uint64_t missing_before = profile.missing();
  const double number = reader.read(text, file, line, profile);
  if (std::isnan(number))
    return profile.missing() == missing_before ? cell_value(text, reader.mark()) : CellValue{number, text};
  const DateReadings date = read_date(text);
  return date ? date_value(number, date, text) : with_code({number, text}, reader.labels());
}

CellValue with_code(CellValue value, const ValueLabels* labels) {
  if (!labels || !labels->code_of_label.contains(value.text)) return value;
  if (const Number code = read_number(labels->code_of_label.at(value.text), '.')) value.number = code.value;
  return value;
}

std::string Operand::cell(std::size_t row) const {
  if (std::isnan(number(row))) return "missing";
  return codes ? quote(values[codes[row] + 1].text) : number_text(numbers[row]);
}

}  // namespace bayeslogit
