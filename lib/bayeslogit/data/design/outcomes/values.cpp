#include "bayeslogit/data/design/outcomes/values.hpp"

#include <algorithm>
#include <map>

#include "bayeslogit/data/design/block_scan.hpp"
#include "bayeslogit/data/design/outcomes/kind.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

std::string key_of(std::string_view label, char mark) {
  Number number = read_number(trimmed(label), mark);
  if (!number) number = read_number(trimmed(label), other_mark(mark));  // a label may be typed with either
  return number ? number_text(number.value) : case_folded(trimmed(label));
}

std::vector<TargetValue> values_of(const Table& table, std::size_t index, std::size_t enough) {
  const TableColumn& column = table.columns[index];
  std::vector<TargetValue> values;
  if (column.type == ColumnType::number) {
    const std::map<double, std::uint64_t> counts = table.count_numbers(index, enough);
    for (const auto& [value, count] : counts) values.push_back({number_text(value), number_text(value), count});
    if (const Occurrences& text = column.profile.text) values.push_back({key_of(text.cell), text.cell, text.count});
    return values;
  }
  std::map<std::string, std::pair<TargetValue, std::size_t>> by_key;
  for (std::size_t code = 0; code < column.levels.size() && by_key.size() <= enough; ++code) {
    const std::string key = key_of(column.levels[code], table.decimal_mark);
    auto& [value, commonest] = by_key.try_emplace(key, TargetValue{key}, code).first->second;
    value.count += column.counts[code];
    if (std::tie(column.counts[code], column.levels[code]) >
        std::tie(column.counts[commonest], column.levels[commonest])) {
      commonest = code;
    }
    value.label = column.levels[commonest];
  }
  for (const auto& [key, entry] : by_key) values.push_back(entry.first);
  if (column.labels)
    std::ranges::sort(values, {}, [&](const TargetValue& value) { return by_key.at(value.key).second; });
  return values;
}

std::vector<TargetValue> values_of_outcome(const Table& table, std::size_t index) {
  const TableColumn& column = table.columns[index];
  if (column.type == ColumnType::number) require_numbers(column.profile, column.name, "");
  std::vector<TargetValue> values = values_of(table, index, std::max(most_listed, most_classes));
  if (!values.empty()) return values;
  fail(Fault::data, "the outcome {} is missing in every row. See {} and {}.", quote(column.name), Option{"target"},
       Option{"na"});
}

std::vector<std::string> labels_of(std::span<const TargetValue> values) { return mapped(values, &TargetValue::label); }

std::string with_counts(std::span<const TargetValue> values) {
  if (values.size() >= most_listed) return joined(mapped(labels_of(values.first(4)), quote), ", ") + " and many more";
  const auto shown = [](const TargetValue& each) { return quote(each.label) + " (" + with_commas(each.count) + ")"; };
  return listed(mapped(values, shown), 8);
}

std::string first_place_of(const Table& table, std::size_t index, const TargetValue& value) {
  const TableColumn& column = table.columns[index];
  if (const Occurrences& text = column.profile.text;
      column.type == ColumnType::number && text && text.cell == value.label)
    return place(text.file, text.line);
  const double wanted = column.type == ColumnType::number ? read_number(value.label, '.').value
                                                          : static_cast<double>(index_of(column.levels, value.label));
  const std::optional<FoundCell> cell = find_cell(table, index, [&](double x) { return x == wanted; });
  return cell ? cell->place : printable(table.files.front());
}

std::string as_held(const TableColumn& column, const std::string& typed) {
  if (!column.labels) return typed;
  const std::string level =
      NumberReader('.', {.missing = MissingTokens(std::span<const std::string>()), .labels = column.labels})
          .level(trimmed(typed));
  const auto code = column.labels->code_of_label.find(level);
  return column.type == ColumnType::text || code == column.labels->code_of_label.end() ? level : code->second;
}

}  // namespace bayeslogit
