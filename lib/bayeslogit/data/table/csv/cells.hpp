#pragma once

#include <string>
#include <vector>

#include "bayeslogit/data/table/csv/chunk.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// What one file's start says about the rest of it.
struct FileLayout {
  std::string file;
  char delimiter = ',';
  bool has_header = true;
  std::vector<std::string> names;  // in NFC; the first may be empty, and some may repeat
  std::uint64_t header_line = 1;
  std::size_t description_rows = 0;  // how many rows below the header seem to hold no data; see layout_advice.hpp
  std::vector<std::size_t> repeats;  // the columns whose name an earlier one has
  bool keeps_bad_rows = false;       // as in ReadOptions. They stay among the cells only if blank rows do
};

// "data.csv, line 7"
std::string place(const std::string& file, std::uint64_t line, std::string_view unit = "line");

// Fails, naming --encoding, unless the text is UTF-8 without NUL.
void require_utf8(std::string_view text, const std::string& file, std::uint64_t first_line);

// A chunk as a grid of cells. Plain records are only indexed where they lie; all others go through the splitter.
class Cells {
 public:
  struct Options {
    bool keep_blank_rows = false;  // rows of bare separators, or blank lines where there is one column
    bool allow_fast_path = true;
  };

  // The chunk must outlive the use of the cells.
  void split(const Chunk& chunk, const FileLayout& layout, const Options& options);

  // Removes the rows whose `keep` is 0.
  void keep_rows(std::span<const char> keep);
  void drop_last_row() { --rows_; }

  std::size_t rows() const { return rows_; }
  std::uint64_t line(std::size_t row) const { return first_line_ + (line_offsets_.empty() ? row : line_offsets_[row]); }
  bool is_blank(std::size_t row) const;
  bool is_bad(std::size_t row) const;
  // The rows with a wrong number of cells, a bad quote or a bad byte, each with the error that it would have been.
  const std::vector<std::pair<std::size_t, Message>>& bad_rows() const { return bad_rows_; }

  // As it lies, perhaps with spaces and quotes around it.
  std::string_view raw(std::size_t row, std::size_t column) const {
    const std::uint32_t* start = &starts_[row * width_ + column];
    return {text_ + start[0], start[1] - start[0] - 1};
  }
  std::string_view clean(std::string_view raw_cell) const;
  std::string_view cell(std::size_t row, std::size_t column) const { return clean(raw(row, column)); }
  bool in_place() const { return in_place_; }

  kernels::CellColumn column(std::size_t column, std::size_t first_row, std::size_t rows) const;

 private:
  bool is_regular_grid(const kernels::Separators& found, const Options& options) const;
  void split_each_record(std::string_view text, const FileLayout& layout, const Options& options);

  const char* text_ = nullptr;
  std::vector<std::uint32_t> starts_;
  std::size_t rows_ = 0;
  std::size_t width_ = 0;
  std::uint64_t first_line_ = 1;
  bool in_place_ = true;
  PaddedText rewritten_;
  std::vector<std::pair<std::size_t, Message>> bad_rows_;
  std::vector<std::uint32_t> line_offsets_;  // empty if the rows stand on consecutive lines
};

}  // namespace bayeslogit
