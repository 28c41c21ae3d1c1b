#include "bayeslogit/data/table/cells/schema.hpp"

#include <unordered_set>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/name_index.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

std::string default_name(std::size_t column) { return fmt::format("V{}", column + 1); }

Message list_of_columns(const Schema& schema) {
  bool has_unnamed = false;
  for (std::size_t i = 0; i < schema.names.size(); ++i) has_unnamed = has_unnamed || schema.names[i] == default_name(i);
  return message(
      " Its columns are {}.{}", quoted_list(schema.names, 12),
      schema.has_header && has_unnamed && !schema.file.is_in_memory()
          ? if_offered(Option{"skip"}, message(" If the names stand on a later line, use {}.", Option{"skip", "N"}))
          : Message());
}

std::size_t require_column(const Schema& schema, const std::string& name, const Option& asker) {
  if (const auto found = find_name(schema.names, trimmed(name))) return *found;
  const std::string near = suggestion(schema.names, name);
  fail(Fault::usage, "{}: {} has no column {}.{}", asker, printable(schema.file.name), quote(name),
       near.empty() ? list_of_columns(schema) : near);
}

std::vector<std::size_t> locate_columns(const Schema& schema, std::span<const std::string> names) {
  NameIndex present(schema.names);
  const std::unordered_set<std::string_view> wanted(names.begin(), names.end());
  std::vector<std::size_t> positions;
  for (const std::string& name : names) {
    std::optional<std::size_t> found = present.find(name);
    // Of two columns that differ only in letter case, one must not stand in for the other.
    if (found && schema.names[*found] != name && wanted.contains(schema.names[*found])) found.reset();
    if (!found) {
      std::vector<std::string> spare = schema.names;
      std::erase_if(spare, [&](const std::string& other) { return wanted.contains(other); });
      const std::string near = suggestion(spare, name);
      fail(Fault::data, "{} lacks the column {}.{}", printable(schema.file.name), quote(name),
           near.empty() ? list_of_columns(schema) : near + " Rename it to match.");
    }
    positions.push_back(*found);
  }
  return positions;
}

}  // namespace bayeslogit
