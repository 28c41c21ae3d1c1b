#pragma once

#include <set>
#include <unordered_map>

#include "bayeslogit/data/table/cells/dictionary.hpp"
#include "bayeslogit/data/table/table.hpp"

namespace bayeslogit {

// One thread's share of a text column.
struct LocalLevels {
  Dictionary dictionary;
  std::vector<std::int32_t> codes;    // the table's code for each entry that was merged
  std::vector<std::uint64_t> counts;  // since the last merge
};

// Merges the threads' dictionaries of one column, chunk by chunk, into the table's levels.
class LevelCollector {
 public:
  using IsNeeded = std::function<bool(const std::string&)>;

  LevelCollector(TableColumn& column, NumberReader reader, IsNeeded is_needed)
      : column_(column), reader_(std::move(reader)), is_needed_(std::move(is_needed)) {}

  // `reader` is that file's.
  void merge(LocalLevels& local, std::size_t file, const NumberReader& reader);
  bool is_grouping() const { return column_.is_grouping; }
  // Makes the levels those of all ranks, numbered as one process would have. Returns the new code of each old one.
  std::vector<std::int32_t> join(const Communicator& communicator);
  // Completes the column's profile, as if each level had been tried as a number.
  void finish(std::span<const Origin> files);
  // Sorts the levels by their codes, or else as in `order`. Returns the new code of each old one.
  std::vector<std::int32_t> put_in_order(std::span<const std::string> order);

 private:
  struct Place {
    std::size_t file;
    std::uint64_t line;
  };

  std::int32_t code_of(const std::string& level, Place place);
  void sketch(std::size_t hash);

  TableColumn& column_;
  NumberReader reader_;
  IsNeeded is_needed_;
  std::optional<std::int32_t> spare_code_;  // stands for all the levels past the limit that are not needed
  std::unordered_map<std::string, std::int32_t> codes_;
  std::vector<Place> first_seen_;
  std::set<std::size_t> least_hashes_;
};

}  // namespace bayeslogit
