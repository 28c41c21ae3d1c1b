#include "bayeslogit/data/table/loading/level_collector.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bayeslogit {
namespace {

// n distinct hashes leave their k least below about k/n of the range, which gives n to 1.5%.
constexpr std::size_t sketch_size = 4096;

}  // namespace

void LevelCollector::sketch(std::size_t hash) {
  if (least_hashes_.size() == sketch_size && hash >= *least_hashes_.rbegin()) return;
  least_hashes_.insert(hash);
  if (least_hashes_.size() > sketch_size) least_hashes_.erase(*least_hashes_.rbegin());
}

std::int32_t LevelCollector::code_of(const std::string& level, Place place) {
  const auto is_needed = [&] { return is_needed_ && is_needed_(level); };
  if (!column_.has_all_levels() && spare_code_ && !is_needed()) {
    sketch(std::hash<std::string>()(level));
    return *spare_code_;
  }
  const auto [found, is_new] = codes_.emplace(level, column_.levels.size());
  if (is_new) {
    if (!spare_code_ && !is_needed()) spare_code_ = found->second;
    column_.levels.push_back(level);
    column_.counts.push_back(0);
    first_seen_.push_back(place);
  }
  return found->second;
}

void LevelCollector::merge(LocalLevels& local, std::size_t file, const NumberReader& reader) {
  const std::vector<Dictionary::Entry>& entries = local.dictionary.entries();
  for (std::size_t i = local.codes.size(); i < entries.size(); ++i)
    local.codes.push_back(
        reader.is_missing(entries[i].level) ? missing_code : code_of(entries[i].level, {file, entries[i].first_line}));
  for (std::size_t i = 0; i < local.counts.size(); ++i) {
    const std::uint64_t count = std::exchange(local.counts[i], 0);
    if (count == 0) continue;
    column_.profile.cells += count;
    (local.codes[i] == missing_code ? column_.profile.missing_counts[entries[i].level]
                                    : column_.counts[local.codes[i]]) += count;
  }
}

std::vector<std::int32_t> LevelCollector::join(const Communicator& communicator) {
  struct Findings {
    std::vector<std::string> levels;
    std::vector<std::uint64_t> counts;
    std::vector<Place> first_seen;
    std::vector<std::size_t> hashes;
    auto parts() { return std::tie(levels, counts, first_seen, hashes); }
  };
  Findings own;
  own.levels.swap(column_.levels);
  own.counts.swap(column_.counts);
  own.first_seen.swap(first_seen_);
  own.hashes.assign(least_hashes_.begin(), least_hashes_.end());
  codes_.clear();
  spare_code_.reset();

  const std::vector<Findings> all = communicator.gather(std::move(own));
  std::vector<std::int32_t> new_codes;
  for (const Findings& found : all) {
    for (std::size_t i = 0; i < found.levels.size(); ++i) {
      const std::int32_t code = code_of(found.levels[i], found.first_seen[i]);
      column_.counts[code] += found.counts[i];
      if (&found == &all[communicator.rank()]) new_codes.push_back(code);
    }
    for (const std::size_t hash : found.hashes) sketch(hash);
  }
  return new_codes;
}

void LevelCollector::finish(std::span<const Origin> files) {
  Profile as_numbers;
  const bool has_numbers = std::ranges::any_of(
      column_.levels, [&](const std::string& level) { return static_cast<bool>(read_number(level, reader_.mark())); });
  for (std::size_t code = 0; code < column_.levels.size() && !files.front().is_in_memory(); ++code) {
    const auto [file, line] = first_seen_[code];
    if (!has_numbers && reader_.is_lettered(column_.levels[code])) {
      as_numbers.text += {column_.counts[code], files[file], line, column_.levels[code]};
    } else {
      reader_.read(column_.levels[code], files[file], line, as_numbers, column_.counts[code]);
    }
  }
  as_numbers.missing_counts.clear();
  column_.profile += as_numbers;
  column_.distinct = static_cast<double>(column_.levels.size());
  if (column_.has_all_levels()) return;
  for (const std::string& level : column_.levels) sketch(std::hash<std::string>()(level));
  column_.distinct =
      std::max(column_.distinct, (sketch_size - 1) * 0x1p64 / static_cast<double>(*least_hashes_.rbegin()));
  column_.distinct = std::min(column_.distinct, static_cast<double>(column_.profile.cells - column_.profile.missing()));
}

std::vector<std::int32_t> LevelCollector::put_in_order(std::span<const std::string> order) {
  std::unordered_map<std::string_view, double> rank_of;
  for (const std::string& level : order) rank_of.emplace(level, rank_of.size());
  std::vector<std::tuple<double, std::string, std::size_t>> keys;
  for (std::size_t old = 0; old < column_.levels.size(); ++old) {
    const std::string& level = column_.levels[old];
    const bool is_label = column_.labels && column_.labels->code_of_label.contains(level);
    const std::string& code = is_label ? column_.labels->code_of_label.at(level) : level;
    const Number number = read_number(code, '.');
    keys.emplace_back(rank_of.contains(level) ? rank_of.at(level) : number ? number.value : HUGE_VAL, code, old);
  }
  std::ranges::sort(keys);
  std::vector<std::int32_t> new_codes(keys.size());
  std::vector<std::string> levels = std::exchange(column_.levels, {});
  const std::vector<std::uint64_t> counts = std::exchange(column_.counts, {});
  for (const auto& [rank, code, old] : keys) {
    new_codes[old] = static_cast<std::int32_t>(column_.levels.size());
    column_.levels.push_back(std::move(levels[old]));
    column_.counts.push_back(counts[old]);
  }
  column_.levels_are_ordered = true;
  return new_codes;
}

}  // namespace bayeslogit
