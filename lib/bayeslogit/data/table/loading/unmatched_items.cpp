#include "bayeslogit/data/table/loading/unmatched_items.hpp"

#include <algorithm>
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

bool matches_a_cell(const std::string& token, const Profile& profile, const CodebookEntry* entry, char decimal_mark) {
  std::vector<std::string> spellings{token};
  for (std::size_t i = 0; entry && i < entry->values.size(); ++i) {
    const auto& [code, label] = entry->values[i];
    if (code == token || case_folded(label) == case_folded(token)) spellings = {code, label};
  }
  const MissingTokens alone(spellings);
  return std::ranges::any_of(profile.missing_counts, [&](const auto& counted_cell) {
    const std::string& cell = counted_cell.first;
    const Number number = read_number(cell, decimal_mark);
    return !cell.empty() && (alone.match(cell) || alone.match_lettered(cell) || (number && alone.match(number.value)));
  });
}

std::optional<std::string> lack_of_column(const std::string& typed, const Schema& schema) {
  const std::size_t equals = typed.find('=', 1);
  if (equals == std::string::npos || MissingItem(typed, schema.names).column) return std::nullopt;
  const std::string name = typed.substr(0, equals);
  return fmt::format("{} has no column {}.{}", printable(schema.file.name), quote(name),
                     suggestion(schema.names, name));
}

}  // namespace

void note_unmatched_items(const ReadOptions& options, const Schema& schema,
                          std::span<const std::pair<std::size_t, const Profile*>> profiles, char decimal_mark,
                          Notes& notes) {
  const MissingTokens usual(usual_missing_tokens());
  for (const std::string& typed : options.typed_tokens) {
    if (usual.match(typed)) continue;  // it only keeps a default
    const MissingItem item(typed, schema.names);
    const auto matches = [&](const auto& column) {
      return item.column.value_or(column.first) == column.first &&
             matches_a_cell(item.token, *column.second,
                            schema.codebook.empty() ? nullptr : &schema.codebook[column.first], decimal_mark);
    };
    if (std::ranges::any_of(profiles, matches)) continue;
    notes.push_back(message("{} {} matches no cell that was read. {}", Option{"na"}, quote(typed),
                            lack_of_column(typed, schema).value_or("Check its spelling.")));
  }
}

void note_unplaced_items(const ReadOptions& options, const Schema& schema, Notes& notes) {
  for (const std::string& typed : options.typed_tokens) {
    if (const auto lack = lack_of_column(typed, schema))
      notes.push_back(message("{} {}: {}", Option{"na"}, quote(typed), *lack));
  }
}

}  // namespace bayeslogit
