// Columns that are already in memory. They bring their own types, so nothing is parsed or guessed.
#pragma once

#include "bayeslogit/data/table/column_source.hpp"

namespace bayeslogit {

// A view of numbers, or of codes into `levels`.
struct FrameColumn {
  const double* numbers = nullptr;      // NaN is missing
  std::ptrdiff_t stride = 1;            // from one number to the next
  const std::int32_t* codes = nullptr;  // missing_code is missing
  std::vector<std::string> levels;
  bool levels_are_ordered = false;  // as the user chose, so the first is the reference
};

struct Frame {
  std::string name;
  std::vector<std::string> column_names;
  std::size_t rows = 0;
  std::size_t first_row = 0;  // as messages number it
  // Asked only for the columns that are needed, on the calling thread. It must give the type, if one is named.
  std::function<FrameColumn(std::size_t position, std::optional<ColumnType> type)> column;
  // Optional: the same for a filter, which also takes dates and long ids, as text.
  std::function<FrameColumn(std::size_t position)> operand;
};

// A name or a level as a file's cell would give it, so that one model serves both.
std::string as_cell(std::string_view text);

// Of the options, only those on what cells mean apply. The frame must outlive the source.
std::unique_ptr<ColumnSource> open_frame(const Frame& frame, const ReadOptions& options);

}  // namespace bayeslogit
