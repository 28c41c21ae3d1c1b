#pragma once

#include <set>
#include <unordered_map>

#include "bayeslogit/table/dictionary.hpp"
#include "bayeslogit/table/table.hpp"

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
  LevelCollector(TableColumn& column, const NumberReader& reader) : column_(column), reader_(reader) {}

  void merge(LocalLevels& local, const std::string& file);
  // Completes the column's profile, as if each level had been tried as a number.
  void finish();

 private:
  std::int32_t code_of(const Dictionary::Entry& entry, const std::string& file);
  void sketch(const std::string& level);

  TableColumn& column_;
  const NumberReader& reader_;
  std::unordered_map<std::string, std::int32_t> codes_;
  std::vector<std::pair<const std::string*, std::uint64_t>> first_seen_;
  std::set<std::size_t> least_hashes_;
};

}  // namespace bayeslogit
