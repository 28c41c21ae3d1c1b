#include "bayeslogit/data/table/cell_rules.hpp"

#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

MissingItem::MissingItem(const std::string& item, std::span<const std::string> names) : token(item) {
  for (std::size_t at = 0; !column && (at = item.find('=', at + 1)) != std::string::npos;) {
    column = find_name(names, trimmed(std::string_view(item).substr(0, at)));
    if (column) token = item.substr(at + 1);
  }
}

ColumnRules::ColumnRules(const ReadOptions& options, std::span<const std::string> names)
    : general_(options.missing_tokens) {
  std::vector<std::string> general = options.missing_tokens;
  std::map<std::size_t, std::vector<std::string>> own;
  for (const std::string& typed : options.column_tokens) {
    const MissingItem item(typed, names);
    (item.column ? own[*item.column] : general).push_back(item.token);
  }
  general_ = MissingTokens(general);
  for (auto& [position, tokens] : own) {
    tokens.insert(tokens.end(), general.begin(), general.end());
    own_.emplace(position, MissingTokens(tokens));
  }
  for (const NumericColumn& column : options.numeric) {
    if (const auto position = find_name(names, trimmed(column.name))) numeric_.emplace(*position, column);
  }
}

CellRules ColumnRules::at(std::optional<std::size_t> position) const {
  CellRules rules{general_};
  if (position && own_.contains(*position)) rules.missing = own_.at(*position);
  if (position && numeric_.contains(*position)) {
    rules.numeric = numeric_.at(*position).date_order;
    rules.last_date = numeric_.at(*position).last_date;
  }
  return rules;
}

}  // namespace bayeslogit
