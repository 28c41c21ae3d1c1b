#include "bayeslogit/table/level_collector.hpp"

#include <algorithm>
#include <utility>

namespace bayeslogit {
namespace {

// n distinct hashes leave their k least below about k/n of the range, which gives n to 1.5%.
constexpr std::size_t sketch_size = 4096;

}  // namespace

void LevelCollector::sketch(const std::string& level) {
  const std::size_t hash = std::hash<std::string>()(level);
  if (least_hashes_.size() == sketch_size && hash >= *least_hashes_.rbegin()) return;
  least_hashes_.insert(hash);
  if (least_hashes_.size() > sketch_size) least_hashes_.erase(*least_hashes_.rbegin());
}

std::int32_t LevelCollector::code_of(const Dictionary::Entry& entry, const std::string& file) {
  if (reader_.missing().match(entry.level)) return missing_code;
  if (!column_.has_all_levels()) {
    sketch(entry.level);
    return TableColumn::most_levels - 1;  // the column cannot be used, so any code will do
  }
  const auto [found, is_new] = codes_.emplace(entry.level, column_.levels.size());
  if (is_new) {
    column_.levels.push_back(entry.level);
    column_.counts.push_back(0);
    first_seen_.emplace_back(&file, entry.first_line);
  }
  return found->second;
}

void LevelCollector::merge(LocalLevels& local, const std::string& file) {
  const std::vector<Dictionary::Entry>& entries = local.dictionary.entries();
  for (std::size_t i = local.codes.size(); i < entries.size(); ++i) local.codes.push_back(code_of(entries[i], file));
  for (std::size_t i = 0; i < local.counts.size(); ++i) {
    const std::uint64_t count = std::exchange(local.counts[i], 0);
    if (count == 0) continue;
    column_.profile.cells += count;
    (local.codes[i] == missing_code ? column_.profile.gaps[entries[i].level] : column_.counts[local.codes[i]]) += count;
  }
}

void LevelCollector::finish() {
  Profile as_numbers;
  for (std::size_t code = 0; code < column_.levels.size(); ++code) {
    const auto [file, line] = first_seen_[code];
    reader_.read(column_.levels[code], *file, line, as_numbers, column_.counts[code]);
  }
  as_numbers.gaps.clear();
  column_.profile += as_numbers;
  column_.distinct = static_cast<double>(column_.levels.size());
  if (column_.has_all_levels()) return;
  for (const std::string& level : column_.levels) sketch(level);
  column_.distinct =
      std::max(column_.distinct, (sketch_size - 1) * 0x1p64 / static_cast<double>(*least_hashes_.rbegin()));
  column_.distinct = std::min(column_.distinct, static_cast<double>(column_.profile.cells - column_.profile.missing()));
}

}  // namespace bayeslogit
