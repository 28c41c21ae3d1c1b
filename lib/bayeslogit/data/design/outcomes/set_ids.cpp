#include "bayeslogit/data/design/outcomes/set_ids.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

#include "bayeslogit/data/design/groups/ids.hpp"
#include "bayeslogit/inference/rows/row_block.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

struct IdColumn {
  std::size_t position;
  std::vector<std::string> keys;  // by code
};

IdColumn id_column(const Table& table, const std::string& name) {
  const auto column = std::ranges::find_if(
      table.columns, [&](const TableColumn& each) { return each.is_grouping && each.name == name; });
  if (!column->has_all_levels()) fail(Fault::data, "{} has more strata than the limit of 10,000,000.", quote(name));
  IdColumn ids{static_cast<std::size_t>(column - table.columns.begin())};
  for (const std::string& level : column->levels) ids.keys.push_back(id_key(level, table.decimal_mark));
  return ids;
}

// Calls visit(set, the row's value in the column, whether it is an event) until that returns false.
template <class Visit>
bool visit_sets(const Table& table, const OutcomeReader& outcomes, std::size_t column, const Visit& visit) {
  const bool is_number = table.columns[column].type == ColumnType::number;
  std::vector<double> scratch;
  RowValues events;
  RowValues trials;
  for (std::size_t b = 0; b < table.blocks.size(); ++b) {
    const TableBlock block = table.load(b, outcomes.columns_with({column}), scratch);
    outcomes.read(block, events.data(), trials.data());
    for (std::size_t n = 0; n < block.rows; ++n) {
      const std::int32_t set = block.codes(*outcomes.strata())[n];
      const double value = is_number ? block.numbers(column)[n] : block.codes(column)[n];
      if (set == missing_code || !(trials[n] > 0) || (is_number ? std::isnan(value) : value == missing_code)) continue;
      if (!visit(set, value, events[n] > 0)) return false;
    }
  }
  return true;
}

// How many sets with one event each the column would make. It is 0 if any part has more, or if over a tenth lack an
// event or a non-event.
std::size_t count_finer_sets(const Table& table, const OutcomeReader& outcomes, std::size_t column) {
  struct Part {
    int events = 0;
    int others = 0;
  };
  std::map<std::pair<std::int32_t, double>, Part> parts;
  const auto add = [&](std::int32_t set, double value, bool is_event) {
    Part& part = parts[{set, value}];
    ++(is_event ? part.events : part.others);
    return part.events <= 1;
  };
  if (!visit_sets(table, outcomes, column, add)) return 0;
  const std::size_t whole =
      std::ranges::count_if(parts, [](const auto& part) { return part.second.events > 0 && part.second.others > 0; });
  return 10 * whole >= 9 * parts.size() ? whole : 0;
}

}  // namespace

void identify_sets(Table& table, const Response& response) {
  if (!response.strata) return;
  std::vector<IdColumn> columns;
  for (const std::string& name : response.strata_columns) columns.push_back(id_column(table, name));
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
  std::vector<double> scratch;
  for (std::size_t b = 0; b < table.blocks.size(); ++b) {
    const TableBlock block = table.load(b, scratch);
    for (std::size_t n = 0; n < block.rows; ++n) block.codes(columns.front().position)[n] = set_of(block, n);
    table.store->save(table.blocks[b].handle, block.data);
  }
  sets.distinct = static_cast<double>(sets.levels.size());
}

void require_single_sets(const Table& table, const OutcomeReader& outcomes,
                         const std::vector<std::string>& predictors) {
  constexpr std::size_t beyond_chance = 20;  // so many parts do not all get one event by accident
  const TableColumn& sets = table.columns[*outcomes.strata()];
  std::size_t events = 0;
  visit_sets(table, outcomes, *outcomes.strata(), [&](std::int32_t, double, bool is_event) {
    events += is_event ? 1 : 0;
    return true;
  });
  // Pooling a few pairs that match alike is a choice. Merging most of them is not.
  const std::size_t least = std::max(beyond_chance, 3 * sets.levels.size() / 2);
  if (events < least) return;
  const std::vector<std::size_t> roles = outcomes.columns_with({});
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    const TableColumn& column = table.columns[c];
    if (column.is_computed() || std::ranges::count(roles, c) + std::ranges::count(predictors, column.name) > 0)
      continue;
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
