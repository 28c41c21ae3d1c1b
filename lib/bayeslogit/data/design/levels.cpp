#include "bayeslogit/data/design/levels.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

#include "bayeslogit/data/design/derived.hpp"
#include "bayeslogit/data/design/groups/ids.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

void put_first(InputColumn& column, const std::string& reference) {
  const std::string_view typed = trimmed(reference);
  const auto found =
      find_name(column.levels, column.numeric_levels ? canonical_number(typed, '.') : std::string(typed));
  if (!found) {
    fail(Fault::usage, "{}: {} has no level {} in the rows used. Its levels are {}.{}", Option{"ref"},
         quote(column.name), quote(reference), quoted_list(column.levels), suggestion(column.levels, reference));
  }
  std::rotate(column.levels.begin(), column.levels.begin() + *found, column.levels.begin() + *found + 1);
}

std::string loose_spelling(const std::string& text) {
  if (const auto truth = read_truth(text)) return number_text(*truth);
  const Number number = read_number(text, '.');
  return number.form == Number::Form::plain && (number.value == 0 || number.value == 1) ? number_text(number.value)
                                                                                        : case_folded(text);
}

// `names` has the level of each code, at code + 1.
std::vector<LevelCount> bind_codes(std::span<const std::string> names, std::span<const LevelCount> by_code,
                                   const InputColumn& column, Binding& binding) {
  std::unordered_map<std::string_view, std::int32_t> level_named;
  for (const std::string& level : column.levels) level_named.emplace(level, level_named.size());
  std::vector<LevelCount> counts(column.levels.size());
  binding.level_of_code.assign(names.size(), 0);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (by_code[i].trials > 0) counts[binding.level_of_code[i] = level_named.at(names[i])] += by_code[i];
  }
  return counts;
}

// Gives all spellings of an id one name. Leading zeros are kept, as the user wrote them.
void name_ids(std::span<const std::size_t> used, char decimal_mark, std::vector<std::string>& names) {
  std::unordered_map<std::string, std::string> padded_names;
  for (const std::size_t i : used) {
    const bool is_padded = read_number(names[i], decimal_mark).form == Number::Form::code;
    const std::string spelling = std::exchange(names[i], id_key(names[i], decimal_mark));
    if (!is_padded) continue;
    std::string& name = padded_names.try_emplace(names[i], spelling).first->second;
    name = std::min(name, spelling);
  }
  for (const std::size_t i : used) {
    if (const auto found = padded_names.find(names[i]); found != padded_names.end()) names[i] = found->second;
  }
}

// Both list the column's levels, from the `names` that are `used`, and rename those to their levels.
void list_levels(const TableColumn& source, char decimal_mark, std::span<const std::size_t> used,
                 std::vector<std::string>& names, InputColumn& column) {
  if (column.is_grouping) name_ids(used, decimal_mark, names);
  const bool are_numbers = std::ranges::all_of(used, [&](std::size_t i) {
    return read_number(names[i], column.is_grouping ? '.' : decimal_mark).form == Number::Form::plain;
  });
  column.numeric_levels = are_numbers && !column.is_grouping;
  std::vector<std::pair<double, std::string>> order;
  for (const std::size_t i : used) {
    if (column.numeric_levels) names[i] = canonical_number(names[i], decimal_mark);
    order.emplace_back(are_numbers ? read_number(names[i], '.').value : 0, names[i]);
  }
  if (!source.levels_are_ordered) std::ranges::sort(order);
  std::unordered_set<std::string_view> listed;
  for (const auto& [value, name] : order) {
    const bool is_new =
        source.levels_are_ordered ? listed.insert(name).second : column.levels.empty() || column.levels.back() != name;
    if (is_new) column.levels.push_back(name);
  }
}

void list_bins(std::span<const std::size_t> used, std::vector<std::string>& names, InputColumn& column, Notes& notes) {
  std::vector<std::string> empty;
  for (std::size_t i = 1; i < names.size(); ++i) {
    if (!contains(used, i)) empty.push_back(names[i]);
  }
  if (used.size() > 1 && !empty.empty()) {
    std::vector<double>& cuts = column.derivation->cuts;
    cuts = mapped(used.subspan(1), [&](std::size_t i) { return cuts[i - 2]; });  // the cut below each bin
    const std::vector<std::string> labels = bin_labels(cuts);
    for (std::size_t k = 0; k < used.size(); ++k) names[used[k]] = labels[k];
    notes.push_back(message("no row used falls in {} of {}, so its bins are {}.", quoted_list(empty),
                            quote(column.name), quoted_list(labels)));
  }
  column.levels = mapped(used, [&](std::size_t i) { return names[i]; });
}

void note_merged_levels(const TableColumn& source, char decimal_mark, Notes& notes) {
  std::unordered_map<std::string, const std::string*> seen;
  for (const std::string& level : source.levels) {
    const auto [earlier, is_new] =
        seen.emplace((source.is_grouping ? id_key : canonical_number)(level, decimal_mark), &level);
    if (is_new) continue;
    return notes.push_back(
        message("{} has {} and {}, which are one number and so one level. Add a letter to codes that differ.",
                quote(source.name), quote(*earlier->second), quote(level)));
  }
}

}  // namespace

std::vector<LevelCount> assign_levels(const Table& table, std::span<const LevelCount> by_code,
                                      const std::optional<std::string>& reference, InputColumn& column,
                                      Binding& binding, Notes& notes) {
  const TableColumn& source = table.columns[binding.position];
  std::vector<std::string> names{missing_level};
  append(names, source.levels);
  std::vector<std::size_t> used;
  double total = by_code[0].trials;
  for (std::size_t i = 1; i < names.size(); ++i) {
    if (by_code[i].trials > 0) used.push_back(i);
    total += by_code[i].trials;
  }
  column.derivation ? list_bins(used, names, column, notes)
                    : list_levels(source, table.decimal_mark, used, names, column);
  if (by_code[0].trials > 0) add_once(column.levels, missing_level);
  if (reference) put_first(column, *reference);
  if (column.numeric_levels || column.is_grouping) note_merged_levels(source, table.decimal_mark, notes);
  std::vector<LevelCount> counts = bind_codes(names, by_code, column, binding);
  column.frequencies = mapped(counts, [&](const LevelCount& count) { return count.trials / total; });
  return counts;
}

LevelIndex::LevelIndex(const InputColumn& column)
    : levels_(column.levels), numeric_levels_(column.numeric_levels), is_grouping_(column.is_grouping) {
  const auto is_truth = [](const std::string& level) {
    return read_truth(level) || level == "0" || level == "1" || level == missing_level;
  };
  const bool holds_ids = column.is_grouping && !std::ranges::all_of(levels_, is_truth);
  for (std::int32_t level = 0; level < std::ssize(levels_); ++level) {
    exact_.emplace(levels_[level], level);
    if (is_grouping_) {
      if (std::string key = id_key(levels_[level], '.'); key != levels_[level]) respelt_.emplace(std::move(key), level);
    }
    if (holds_ids) continue;  // ids that differ in letter case are different ids
    const auto [entry, is_new] = loose_.emplace(loose_spelling(levels_[level]), level);
    if (!is_new) entry->second.reset();
  }
}

std::string LevelIndex::own_name(const std::string& text, char decimal_mark) const {
  if (!numeric_levels_) return is_grouping_ ? id_key(text, decimal_mark) : text;
  const Number number = read_number(text, decimal_mark);
  return number.form == Number::Form::code ? number_text(number.value) : canonical_number(text, decimal_mark);
}

std::optional<std::int32_t> LevelIndex::find(const std::string& text, char decimal_mark) const {
  if (const auto same = is_grouping_ ? exact_.find(text) : exact_.end(); same != exact_.end()) return same->second;
  const std::string name = own_name(text, decimal_mark);
  if (const auto same = exact_.find(name); same != exact_.end()) return same->second;
  if (const auto same = respelt_.find(name); same != respelt_.end()) return same->second;
  const auto similar = loose_.find(loose_spelling(name));
  return similar == loose_.end() ? std::nullopt : similar->second;
}

std::string LevelIndex::name_of(const std::string& text, char decimal_mark) const {
  const std::optional<std::int32_t> level = find(text, decimal_mark);
  return level ? levels_[*level] : own_name(text, decimal_mark);
}

CellValue LevelIndex::value_of(const std::string& text, char decimal_mark) const {
  return cell_value(name_of(text, decimal_mark), numeric_levels_ ? '.' : decimal_mark);
}

std::vector<LevelCount> extend_levels(const Table& table, std::span<const LevelCount> by_code, InputColumn& column,
                                      Binding& binding) {
  const LevelIndex index(column);
  std::vector<std::string> names(by_code.size(), missing_level);
  std::set<std::string> added;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (by_code[i].trials == 0) continue;
    if (i > 0) names[i] = index.name_of(table.columns[binding.position].levels[i - 1], table.decimal_mark);
    added.insert(names[i]);
  }
  for (const std::string& level : column.levels) added.erase(level);
  append(column.levels, added);
  column.frequencies.resize(column.levels.size());
  return bind_codes(names, by_code, column, binding);
}

std::string describe_new_level(const std::string& level, const InputColumn& column) {
  const auto bare = [](const std::string& text) {
    const std::string letters = skeleton(text);
    return letters.substr(std::min(letters.find_first_not_of('0'), letters.size()));
  };
  const auto alike = std::ranges::find(column.levels, bare(level), bare);
  return quote(level) +
         (alike == column.levels.end() || *alike == level ? "" : ", where training had " + quote(*alike));
}

void refuse_new_level(const std::string& place, const std::string& level, const InputColumn& column) {
  const bool is_new_pair = contains(column.levels, level);  // as in a group term (1|a:b)
  fail(Fault::data,
       "{}, column {}: {} is a level that training did not see{} Correct it, or drop {} to score such a level from the "
       "prior.",
       place, quote(column.name), quote(level),
       is_new_pair ? " within this row's other groups." : "." + suggestion(column.levels, level),
       Option{"new-levels", "error"});
}

std::optional<std::string> note_on_similar_levels(const InputColumn& column) {
  if (column.numeric_levels || column.levels.size() > TableColumn::most_levels) return std::nullopt;
  std::map<std::string, const std::string*> seen;
  std::vector<std::string> pairs;
  for (const std::string& level : column.levels) {
    if (column.is_grouping && read_number(level, '.')) continue;
    // A minus at the end is a grade, as in 'A-', and no slip.
    const auto [earlier, is_new] = seen.emplace(skeleton(level) + (level.ends_with('-') ? "-" : ""), &level);
    if (!is_new && !earlier->first.empty()) pairs.push_back(quote(*earlier->second) + " / " + quote(level));
  }
  if (pairs.empty()) return std::nullopt;
  return fmt::format("{} has levels that differ only in letter case, width or punctuation, and are kept apart: {}.",
                     quote(column.name), listed(pairs, 3));
}

}  // namespace bayeslogit
