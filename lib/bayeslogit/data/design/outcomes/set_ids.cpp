// Which matched set each row belongs to.
#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

#include "bayeslogit/data/design/groups/ids.hpp"
#include "bayeslogit/data/design/outcomes/strata.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

struct IdColumn {
  std::size_t position;
  std::vector<std::string> keys;  // by code
};

IdColumn id_column(const Table& table, const std::string& name) {
  const std::size_t position = position_of_ids(table, name);
  const TableColumn& column = table.columns[position];
  if (!column.has_all_levels()) fail(Fault::data, "{} has more strata than the limit of 10,000,000.", quote(name));
  return {position, mapped(column.levels, [&](const std::string& id) { return id_key(id, table.decimal_mark); })};
}

// How many sets with one event each the column would make. It is 0 if any part has more, or if over a tenth lack an
// event or a non-event.
std::size_t count_finer_sets(const Table& table, const OutcomeReader& outcomes, std::size_t column) {
  struct Part {
    int events = 0;
    int others = 0;
  };
  std::map<std::pair<std::int32_t, double>, Part> parts;
  for (OutcomeScan block(table, outcomes, {column}); block.next();) {
    for (std::size_t n = 0; n < block.rows; ++n) {
      const std::int32_t set = block.codes(*outcomes.strata())[n];
      if (set == missing_code || !(block.trials[n] > 0) || std::isnan(block.value(column, n))) continue;
      Part& part = parts[{set, block.value(column, n)}];
      ++(block.events[n] > 0 ? part.events : part.others);
      if (part.events > 1) return 0;
    }
  }
  const std::size_t whole =
      std::ranges::count_if(parts, [](const auto& part) { return part.second.events > 0 && part.second.others > 0; });
  return 10 * whole >= 9 * parts.size() ? whole : 0;
}

}  // namespace

void identify_sets(Table& table, const Response& response) {
  const auto columns = mapped(response.strata_columns, [&](const std::string& name) { return id_column(table, name); });
  TableColumn& sets = table.columns[columns.front().position];
  sets.name = *response.strata;
  for (const IdColumn& other : std::span(columns).subspan(1)) {
    for (const auto& [token, count] : table.columns[other.position].profile.missing_counts)
      sets.profile.missing_counts[token] += count;
  }
  if (columns.size() == 1 && columns.front().keys == sets.levels) return;

  const std::vector<std::string> spellings = std::exchange(sets.levels, {});
  sets.counts.clear();
  std::unordered_map<std::string, std::int32_t> code_of;
  std::vector<std::string> keys(columns.size());
  const auto set_of = [&](const TableBlock& block, std::size_t n) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::int32_t code = block.codes(columns[i].position)[n];
      if (code == missing_code) return missing_code;
      keys[i] = columns[i].keys[code];
    }
    const auto [entry, is_new] = code_of.try_emplace(set_key(keys), code_of.size());
    // A single id keeps the least of its spellings, whatever the order of the rows.
    const std::string& name = columns.size() > 1 ? entry->first : spellings[block.codes(columns[0].position)[n]];
    if (is_new) sets.levels.push_back(name);
    if (is_new) sets.counts.push_back(0);
    sets.levels[entry->second] = std::min(sets.levels[entry->second], name);
    ++sets.counts[entry->second];
    return entry->second;
  };
  for (BlockScan block(table, mapped(columns, &IdColumn::position)); block.next(); block.save()) {
    for (std::size_t n = 0; n < block.rows; ++n) block.codes(columns.front().position)[n] = set_of(block, n);
  }
  sets.distinct = static_cast<double>(sets.levels.size());
}

void require_single_sets(const Table& table, const OutcomeReader& outcomes,
                         const std::vector<std::string>& predictors) {
  constexpr std::size_t beyond_chance = 20;  // so many parts do not all get one event by accident
  const TableColumn& sets = table.columns[*outcomes.strata()];
  std::size_t events = 0;
  for (OutcomeScan block(table, outcomes); block.next();) {
    for (std::size_t n = 0; n < block.rows; ++n)
      events +=
          block.codes(*outcomes.strata())[n] != missing_code && block.trials[n] > 0 && block.events[n] > 0 ? 1 : 0;
  }
  // Pooling a few pairs that match alike is a choice. Merging most of them is not.
  const std::size_t least = std::max(beyond_chance, 3 * sets.levels.size() / 2);
  if (events < least) return;
  const std::vector<std::size_t> roles = outcomes.columns_with({});
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    const TableColumn& column = table.columns[c];
    if (column.is_computed() || contains(roles, c) || contains(predictors, column.name)) continue;
    const std::size_t finer = count_finer_sets(table, outcomes, c);
    if (finer < least) continue;
    fail(Fault::data,
         "{} makes {}, but {} divides them into {} sets with one event each, so the same ids are used for different "
         "sets. Name both columns, as in {} {}.",
         quote(sets.name), counted(static_cast<double>(sets.levels.size()), "matched set"), quote(column.name),
         with_commas(static_cast<double>(finer)), Option{"strata"}, printable(column.name + "," + sets.name));
  }
}

}  // namespace bayeslogit
