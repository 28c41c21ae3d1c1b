#include "bayeslogit/data/table/cells/cell_rules.hpp"

#include <cmath>

#include "bayeslogit/support/base/name_index.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

MissingItem::MissingItem(const std::string& item, std::span<const std::string> names) : token(item) {
  for (std::size_t at = 0; !column && (at = item.find('=', at + 1)) != std::string::npos;) {
    column = find_name(names, trimmed(std::string_view(item).substr(0, at)));
    if (column) token = item.substr(at + 1);
  }
}

ColumnRules::ColumnRules(const ReadOptions& options, const Schema& schema)
    : codebook_(schema.codebook), is_in_memory_(schema.file.is_in_memory()), general_(options.missing_tokens) {
  for (const std::string& typed : options.column_tokens) {
    const MissingItem item(typed, schema.names);
    if (item.column) own_[*item.column].push_back(item.token);
    if (!item.column) general_ = general_.with({&item.token, 1});
  }
  for (const NumericColumn& column : options.numeric) {
    if (const auto position = find_name(schema.names, trimmed(column.name))) numeric_.emplace(*position, column);
  }
  if (options.codebook.empty()) return;
  NameIndex names(schema.names);
  for (const CodebookEntry& entry : options.codebook) {
    if (const auto position = names.find(entry.name)) trained_.emplace(*position, &entry);
  }
}

CellRules ColumnRules::at(std::optional<std::size_t> position, std::span<const std::string> known_levels) const {
  CellRules rules{general_};
  if (!position) return rules;
  if (own_.contains(*position)) rules.missing = general_.with(own_.at(*position));
  if (numeric_.contains(*position)) {
    const NumericColumn& column = numeric_.at(*position);
    rules.numeric = column.date_order;
    rules.refuses_dates = column.has_bare_numbers;
    // Programs hand over dates as days since 1970, but in a file any bare number is in doubt.
    if (column.last_date) rules.last_date = is_in_memory_ ? *column.last_date : -HUGE_VAL;
  }
  if (codebook_.empty() && !trained_.contains(*position)) return rules;

  const CodebookEntry none;
  const CodebookEntry& own = codebook_.empty() ? none : codebook_[*position];
  const CodebookEntry& trained = trained_.contains(*position) ? *trained_.at(*position) : none;
  rules.labels = join_labels(own, trained, known_levels);
  rules.missing = rules.missing.with(trained.missing_texts, trained.missing_ranges);
  // A code and its label are missing together.
  std::vector<std::string> tokens;
  for (const auto& [code, label] : own.values.empty() ? trained.values : own.values) {
    const Number number = read_number(code, '.');
    if (!rules.missing.match(label) && !(number ? rules.missing.match(number.value) : rules.missing.match(code)))
      continue;
    tokens.push_back(code);
    if (!read_number(label, '.')) tokens.push_back(label);
  }
  rules.missing = rules.missing.with(tokens);
  return rules;
}

}  // namespace bayeslogit
