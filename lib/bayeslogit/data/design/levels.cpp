#include "bayeslogit/data/design/levels.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "bayeslogit/data/design/derived.hpp"
#include "bayeslogit/data/design/groups/ids.hpp"
#include "bayeslogit/support/base/fail.hpp"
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

// `names` has the level of each code, at code + 1. The levels are already in their order, but for (missing).
std::vector<LevelCount> bind_codes(std::span<const std::string> names, std::span<const LevelCount> by_code,
                                   const std::optional<std::string>& reference, InputColumn& column, Binding& binding) {
  if (by_code[0].trials > 0 && std::ranges::count(column.levels, missing_level) == 0)
    column.levels.push_back(missing_level);
  if (reference) put_first(column, *reference);

  std::map<std::string_view, std::int32_t> level_named;
  for (const std::string& level : column.levels) level_named.emplace(level, level_named.size());
  std::vector<LevelCount> counts(column.levels.size());
  binding.level_of_code.assign(names.size(), 0);
  double total = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (by_code[i].trials == 0) continue;
    LevelCount& count = counts[binding.level_of_code[i] = level_named.at(names[i])];
    count = {count.trials + by_code[i].trials, count.events + by_code[i].events};
    total += by_code[i].trials;
  }
  for (const LevelCount& count : counts) column.frequencies.push_back(count.trials / total);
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

}  // namespace

std::vector<LevelCount> assign_levels(const TableColumn& source, char decimal_mark, std::span<const LevelCount> by_code,
                                      const std::optional<std::string>& reference, InputColumn& column,
                                      Binding& binding) {
  std::vector<std::string> names{missing_level};
  names.insert(names.end(), source.levels.begin(), source.levels.end());
  std::vector<std::size_t> used;
  for (std::size_t i = 1; i < names.size(); ++i) {
    if (by_code[i].trials > 0) used.push_back(i);
  }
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
  return bind_codes(names, by_code, reference, column, binding);
}

std::vector<LevelCount> assign_bins(std::span<const LevelCount> by_code, const std::optional<std::string>& reference,
                                    InputColumn& column, Binding& binding, Notes& notes) {
  std::vector<double>& cuts = column.derivation->cuts;
  std::vector<std::string> names = bin_labels(cuts);
  std::vector<std::size_t> filled;
  std::vector<std::string> empty;
  for (std::size_t bin = 0; bin < names.size(); ++bin) {
    if (by_code[bin + 1].trials > 0) {
      filled.push_back(bin);
    } else {
      empty.push_back(names[bin]);
    }
  }
  if (filled.size() > 1 && !empty.empty()) {
    std::vector<double> kept;
    for (const std::size_t bin : std::span(filled).subspan(1)) kept.push_back(cuts[bin - 1]);
    cuts = kept;
    const std::vector<std::string> labels = bin_labels(cuts);
    for (std::size_t i = 0; i < filled.size(); ++i) names[filled[i]] = labels[i];
    notes.push_back(message("no row used falls in {} of {}, so its bins are {}.", quoted_list(empty),
                            quote(column.name), quoted_list(labels)));
  }
  for (const std::size_t bin : filled) column.levels.push_back(names[bin]);
  names.insert(names.begin(), missing_level);
  return bind_codes(names, by_code, reference, column, binding);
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

std::vector<LevelCount> extend_levels(const TableColumn& source, char decimal_mark, std::span<const LevelCount> by_code,
                                      InputColumn& column, Binding& binding) {
  const LevelIndex index(column);
  std::multimap<std::string, std::size_t> used;
  for (std::size_t i = 0; i < by_code.size(); ++i) {
    if (by_code[i].trials > 0)
      used.emplace(i == 0 ? missing_level : index.name_of(source.levels[i - 1], decimal_mark), i);
  }
  std::map<std::string, std::int32_t> level_named;
  for (const std::string& level : column.levels) level_named.emplace(level, level_named.size());
  std::vector<LevelCount> counts(column.levels.size());
  binding.level_of_code.assign(by_code.size(), 0);
  for (const auto& [name, i] : used) {
    const auto [level, is_new] = level_named.emplace(name, level_named.size());
    if (is_new) {
      column.levels.push_back(name);
      column.frequencies.push_back(0);
      counts.emplace_back();
    }
    LevelCount& count = counts[binding.level_of_code[i] = level->second];
    count = {count.trials + by_code[i].trials, count.events + by_code[i].events};
  }
  return counts;
}

std::optional<std::string> note_on_merged_levels(const TableColumn& source, char decimal_mark,
                                                 const InputColumn& column) {
  if (!column.numeric_levels && !column.is_grouping) return std::nullopt;
  std::unordered_map<std::string, const std::string*> seen;
  for (const std::string& level : source.levels) {
    const auto [earlier, is_new] =
        seen.emplace((column.is_grouping ? id_key : canonical_number)(level, decimal_mark), &level);
    if (is_new) continue;
    return fmt::format("{} has {} and {}, which are one number and so one level. Add a letter to codes that differ.",
                       quote(column.name), quote(*earlier->second), quote(level));
  }
  return std::nullopt;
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
  const bool is_new_pair = std::ranges::count(column.levels, level) > 0;  // as in a group term (1|a:b)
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
