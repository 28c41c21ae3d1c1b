#pragma once

#include <string>
#include <vector>

#include "bayeslogit/data/table/cells/schema.hpp"
#include "bayeslogit/data/table/csv/chunk.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// Fails, naming --encoding, unless the text is UTF-8 without NUL.
void require_utf8(std::string_view text, const Origin& file, std::uint64_t first_line);

// A column whose values need no parsing: numbers, or codes into `texts`, or else a text for each row.
struct ColumnView {
  const double* numbers = nullptr;      // NaN is missing
  std::ptrdiff_t stride = 1;            // from one number to the next
  const std::int32_t* codes = nullptr;  // missing_code is missing
  std::span<const std::string> texts;
  const ValueLabels* labels = nullptr;  // under which its cells are shown

  double number(std::size_t index) const { return numbers[static_cast<std::ptrdiff_t>(index) * stride]; }
  std::string_view text(std::size_t index) const;
};

// Some rows of one column of the cells.
struct CellSpan {
  std::size_t column;
  std::size_t first_row;
  std::size_t rows;
};

// A batch of rows as a grid of cells: a chunk of text, or views of typed columns. Plain records are only indexed where
// they lie; all others go through the splitter.
class Cells {
 public:
  struct Options {
    bool keep_blank_rows = false;  // rows of bare separators, or blank lines where there is one column
    bool allow_fast_path = true;
  };

  // The arguments of these two must outlive the use of the cells.
  void split(const Chunk& chunk, const FileLayout& layout, const Options& options);
  void view(const Origin& origin, std::span<const ColumnView> columns, std::size_t first_index, std::size_t rows,
            std::uint64_t first_line);

  // Removes the rows whose `keep` is 0.
  void keep_rows(std::span<const char> keep);
  void drop_last_row() { --rows_; }

  std::size_t rows() const { return rows_; }
  std::uint64_t line(std::size_t row) const { return first_line_ + (line_offsets_.empty() ? row : line_offsets_[row]); }
  const Origin& origin() const { return *origin_; }
  std::string place_of(std::size_t row) const { return place(*origin_, line(row)); }
  bool is_blank(std::size_t row) const;
  bool is_bad(std::size_t row) const;
  // The rows with a wrong number of cells, a bad quote or a bad byte, each with the error that it would have been.
  const std::vector<std::pair<std::size_t, Message>>& bad_rows() const { return bad_rows_; }

  // Of typed columns, it lasts until the next call.
  std::string_view cell(std::size_t row, std::size_t column) const {
    return is_typed_ ? typed_cell(row, column) : clean(raw(row, column));
  }

  // Null for a chunk of text.
  const ColumnView* typed(std::size_t column) const { return is_typed_ ? &views_[column] : nullptr; }
  std::size_t index_in_view(std::size_t row) const { return first_index_ + (line(row) - first_line_); }

  // The rest is for a chunk of text. This is a cell as it lies, perhaps with spaces and quotes around it.
  std::string_view raw(std::size_t row, std::size_t column) const {
    const std::uint32_t* start = &starts_[row * width_ + column];
    return {text_ + start[0], start[1] - start[0] - 1};
  }
  std::string_view clean(std::string_view raw_cell) const;
  bool in_place() const { return in_place_; }

  kernels::CellColumn column(std::size_t column, std::size_t first_row, std::size_t rows) const;

 private:
  std::string_view typed_cell(std::size_t row, std::size_t column) const;
  void keep_text(std::span<const char> keep);
  bool is_regular_grid(const kernels::Separators& found, const Options& options) const;
  void split_each_record(std::string_view text, const FileLayout& layout, const Options& options);

  const Origin* origin_ = nullptr;
  bool is_typed_ = false;
  std::span<const ColumnView> views_;
  std::size_t first_index_ = 0;
  mutable std::string shown_;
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
