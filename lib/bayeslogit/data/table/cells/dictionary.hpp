#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bayeslogit/data/table/profile.hpp"

namespace bayeslogit {

// The distinct cells that one thread has met in one column, numbered in order of arrival. It compares cells as they
// lie, so that trimming and normalising are paid once a spelling and not once a row.
class Dictionary {
 public:
  struct Entry {
    std::string raw;  // of a long cell
    std::string level;
    std::uint64_t first_line = 0;
  };

  // Writes the number of each cell. The reader spells the levels.
  void encode(const Cells& cells, const CellSpan& span, const NumberReader& reader, std::int32_t* out);

  // The number of an empty cell, for a column that the file lacks.
  std::int32_t encode_absent() {
    if (entries_.empty()) entries_.emplace_back();
    return 0;
  }
  const std::vector<Entry>& entries() const { return entries_; }
  // Of identifiers or free text, which would grow without bound.
  bool is_bloated(bool is_grouping = false) const {
    const std::size_t allowance = is_grouping ? 16 : 1;
    return entries_.size() > allowance * 30'000 || bytes_ > (allowance << 22);
  }

 private:
  struct Slot {
    std::uint64_t key = 0;  // a short cell itself, or the hash of a long one
    std::int32_t entry = -1;
    std::uint32_t length = 0;
  };

  std::size_t home(std::uint64_t key) const { return key * 0x9E3779B97F4A7C15 >> shift_; }
  template <class Level>
  std::int32_t find(std::uint64_t key, std::uint32_t length, std::string_view long_cell, const Cells& cells,
                    std::size_t row, const Level& level);
  void encode_typed(const Cells& cells, const CellSpan& span, const NumberReader& reader, std::int32_t* out);
  void rehash();

  std::vector<Entry> entries_;
  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::vector<std::int32_t> entry_of_code_;  // at code + 1, for a column of codes
  int shift_ = 58;
  std::size_t bytes_ = 0;
};

}  // namespace bayeslogit
