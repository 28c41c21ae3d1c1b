// One record at a time: the definition of the dialect, to which the vector kernels are held by tests.
// A quote opens a quoted cell only at the cell's start, spaces aside. Anywhere else it is text, as in 5'11".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bayeslogit {

struct Record {
  std::string_view text;  // without its line end
  std::size_t lines = 1;
};

// Removes the first record from `text`, unless that ends before the record does.
std::optional<Record> pop_record(std::string_view& text, char delimiter);

// The cells of a record in which text follows a closing quote. Such a cell is kept as it was written. Empty if it spans
// lines, since its quote was then probably never closed, and has swallowed other records.
std::optional<std::vector<std::string>> salvage_cells(std::string_view record, char delimiter);

class RecordSplitter {
 public:
  enum class Fault { none, unclosed_quote, text_after_quote, too_many_cells };

  explicit RecordSplitter(char delimiter);

  // On a fault, cells() ends with the cell at fault. It stops past the limit of columns and a trailing separator.
  Fault split(std::string_view record);
  // Unquoted and trimmed. Valid until the next split.
  const std::vector<std::string_view>& cells() const { return cells_; }

 private:
  Fault (*split_)(std::string& record, std::vector<std::string_view>& cells);
  std::string record_;
  std::vector<std::string_view> cells_;
};

}  // namespace bayeslogit
