#include "bayeslogit/output/result.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

void append(ResultColumn& column, ResultValue value) {
  auto* text = std::get_if<std::string>(&value.data);
  if (text != nullptr && column.field.is_numeric()) value.shown = *text;
  if (value.shown) column.show(column.size(), std::move(*value.shown));
  if (auto* texts = std::get_if<ResultColumn::Texts>(&column.values)) {
    texts->push_back(text != nullptr ? std::optional(std::move(*text)) : std::nullopt);
  } else if (auto* lists = std::get_if<ResultColumn::Lists>(&column.values)) {
    lists->push_back(std::get<std::vector<std::string>>(std::move(value.data)));
  } else {
    const auto as_number = []<class T>(const T& x) -> double {
      if constexpr (std::is_arithmetic_v<T>) return static_cast<double>(x);
      return NAN;
    };
    std::get<ResultColumn::Numbers>(column.values).push_back(std::visit(as_number, value.data));
  }
}

std::ptrdiff_t column_place(const std::vector<ResultColumn>& columns, std::string_view key) {
  const auto found = std::ranges::find_if(columns, [&](const ResultColumn& column) {
    return column.field.key.empty() ? column.field.title == key : column.field.key == key;
  });
  if (found == columns.end()) throw std::logic_error("a result has no column " + quote(key));
  return found - columns.begin();
}

template <class Content>
const Content* content_of(const std::vector<Result::Entry>& entries, std::string_view key) {
  const auto found = std::ranges::find(entries, key, &Result::Entry::key);
  return found == entries.end() ? nullptr : std::get_if<Content>(&found->content);
}

Result::Entry& entry_for(std::vector<Result::Entry>& entries, std::string key) {
  const auto found = std::ranges::find_if(
      entries, [&](const Result::Entry& entry) { return entry.key == key || key.starts_with(entry.key + '.'); });
  Result::Entry& entry = found != entries.end() ? *found : entries.emplace_back();
  entry.key = std::move(key);
  return entry;
}

}  // namespace

ResultValue shown_as(ResultValue value, std::string text) {
  value.shown = std::move(text);
  return value;
}

ResultValue count_value(double count) {
  return count == std::floor(count) && std::abs(count) < 0x1p53 ? ResultValue(static_cast<std::int64_t>(count)) : count;
}

std::size_t ResultColumn::size() const {
  return std::visit([](const auto& all) { return all.size(); }, values);
}

ResultValue ResultColumn::operator[](std::size_t row) const {
  if (const auto* texts = std::get_if<Texts>(&values)) return (*texts)[row];
  if (const auto* lists = std::get_if<Lists>(&values)) return (*lists)[row];
  const double number = std::get<Numbers>(values)[row];
  if (std::isnan(number)) return {};
  if (field.holds == Holds::flag) return number != 0;
  return field.holds == Holds::count ? count_value(number) : number;
}

std::string ResultColumn::text(std::size_t row) const {
  if (row < shown.size() && shown[row]) return *shown[row];
  if (const auto* texts = std::get_if<Texts>(&values)) return (*texts)[row].value_or("");
  if (const auto* lists = std::get_if<Lists>(&values)) return printable(joined((*lists)[row], ", "));
  const double number = std::get<Numbers>(values)[row];
  if (std::isnan(number)) return "";
  if (field.format) return field.format(number);
  return field.holds != Holds::flag ? with_commas(number) : number != 0 ? "yes" : "no";
}

void ResultColumn::show(std::size_t row, std::string words) {
  shown.resize(std::max(shown.size(), row + 1));
  shown[row] = std::move(words);
}

ResultTable::ResultTable(std::vector<ResultField> fields) {
  for (ResultField& field : fields) {
    if (field.is_attached() && !field.format) field.format = columns.back().field.format;
    ResultColumn& added = columns.emplace_back(ResultColumn{std::move(field)});
    if (!added.field.is_numeric()) added.values = ResultColumn::Texts();
    if (added.field.holds == Holds::list) added.values = ResultColumn::Lists();
  }
}

void ResultTable::add(std::vector<ResultValue> row) {
  if (row.size() > columns.size()) throw std::logic_error("a result's row has more values than it has fields");
  row.resize(columns.size());
  for (std::size_t c = 0; c < row.size(); ++c) append(columns[c], std::move(row[c]));
}

ResultTable ResultTable::only(std::span<const std::size_t> chosen) const {
  std::vector<ResultField> fields;
  fields.reserve(columns.size());
  for (const ResultColumn& each : columns) fields.push_back(each.field);
  ResultTable part(std::move(fields));
  for (std::size_t c = 0; c < columns.size(); ++c) {
    for (const std::size_t row : chosen) append(part.columns[c], shown_as(columns[c][row], columns[c].text(row)));
  }
  return part;
}

const ResultColumn& ResultTable::column(std::string_view key) const { return columns[column_place(columns, key)]; }
ResultColumn& ResultTable::column(std::string_view key) { return columns[column_place(columns, key)]; }
void ResultTable::drop(std::string_view key) { columns.erase(columns.begin() + column_place(columns, key)); }

Result& Result::set(std::string key, ResultValue value) {
  entry_for(entries, std::move(key)).content = std::move(value);
  return *this;
}

Result& Result::set(std::string key, ResultTable table) {
  entry_for(entries, std::move(key)).content = std::move(table);
  return *this;
}

Result& Result::set_all(const std::string& prefix, std::initializer_list<std::pair<const char*, ResultValue>> values) {
  for (const auto& [key, each] : values) set(prefix + key, each);
  return *this;
}

const ResultValue* Result::value(std::string_view key) const { return content_of<ResultValue>(entries, key); }
const ResultTable* Result::table(std::string_view key) const { return content_of<ResultTable>(entries, key); }

}  // namespace bayeslogit
