#include "bayeslogit/data/table/unmatched_items.hpp"

#include <algorithm>
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

bool matches_a_cell(const std::string& token, const Profile& profile, char decimal_mark) {
  const MissingTokens alone({&token, 1});
  return std::ranges::any_of(profile.missing_counts, [&](const auto& entry) {
    const std::string& cell = entry.first;
    const Number number = read_number(cell, decimal_mark);
    return !cell.empty() && (alone.match(cell) || alone.match_lettered(cell) || (number && alone.match(number.value)));
  });
}

std::optional<std::string> lack_of_column(const std::string& typed, const FileLayout& layout) {
  const std::size_t equals = typed.find('=', 1);
  if (equals == std::string::npos || MissingItem(typed, layout.names).column) return std::nullopt;
  const std::string name = typed.substr(0, equals);
  return fmt::format("{} has no column {}.{}", printable(layout.file), quote(name), suggestion(layout.names, name));
}

}  // namespace

void note_unmatched_items(const ReadOptions& options, const FileLayout& layout,
                          std::span<const std::pair<std::size_t, const Profile*>> profiles, char decimal_mark,
                          Notes& notes) {
  const MissingTokens usual(usual_missing_tokens());
  for (const std::string& typed : options.typed_tokens) {
    if (usual.match(typed)) continue;  // it only keeps a default
    const MissingItem item(typed, layout.names);
    const auto matches = [&](const auto& column) {
      return item.column.value_or(column.first) == column.first &&
             matches_a_cell(item.token, *column.second, decimal_mark);
    };
    if (std::ranges::any_of(profiles, matches)) continue;
    notes.push_back(message("{} {} matches no cell that was read. {}", option::na, quote(typed),
                            lack_of_column(typed, layout).value_or("Check its spelling.")));
  }
}

void note_unplaced_items(const ReadOptions& options, const FileLayout& layout, Notes& notes) {
  for (const std::string& typed : options.typed_tokens) {
    if (const auto lack = lack_of_column(typed, layout))
      notes.push_back(message("{} {}: {}", option::na, quote(typed), *lack));
  }
}

}  // namespace bayeslogit
