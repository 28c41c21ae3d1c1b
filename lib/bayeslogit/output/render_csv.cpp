#include <fmt/format.h>

#include <cmath>

#include "bayeslogit/output/render.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

void append_cell(std::string& text, const ResultColumn& column, std::size_t row, int digits, const TextGuards& guards) {
  if (const auto* texts = std::get_if<ResultColumn::Texts>(&column.values)) {
    append_text_cell(text, (*texts)[row].value_or(""), guards);
  } else if (const auto* lists = std::get_if<ResultColumn::Lists>(&column.values)) {
    append_text_cell(text, joined((*lists)[row], ", "), guards);
  } else if (const double number = std::get<ResultColumn::Numbers>(column.values)[row]; !std::isnan(number)) {
    text += digits == 0 || column.field.holds == Holds::count ? fmt::format("{}", number)
                                                              : fmt::format("{:.{}g}", number, digits);
  }
}

}  // namespace

std::string csv_text(const ResultTable& table, const TextGuards& guards) {
  std::string text;
  std::vector<const ResultColumn*> columns;
  for (const ResultColumn& column : table.columns) {
    if (column.field.key.empty()) continue;
    if (!columns.empty()) text += ',';
    append_text_cell(text, column.field.key, guards);
    columns.push_back(&column);
  }
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const ResultColumn* column : columns)
      append_cell(text += column == columns.front() ? '\n' : ',', *column, row, table.csv_digits, guards);
  }
  return text + '\n';
}

}  // namespace bayeslogit
