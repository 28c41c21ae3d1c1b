#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bayeslogit/data/table/csv/cells.hpp"

namespace bayeslogit {

// The distinct cells that one thread has met in one column, numbered in order of arrival. It compares cells as they
// lie, so that trimming and normalising are paid once a spelling and not once a row.
class Dictionary {
 public:
  struct Entry {
    std::string raw;
    std::string level;
    std::uint64_t first_line = 0;
  };

  // Writes the number of each cell.
  void encode(const Cells& cells, std::size_t column, std::size_t first_row, std::size_t rows, std::int32_t* out);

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
  void rehash();

  std::vector<Entry> entries_;
  std::vector<Slot> slots_ = std::vector<Slot>(64);
  int shift_ = 58;
  std::size_t bytes_ = 0;
};

}  // namespace bayeslogit
