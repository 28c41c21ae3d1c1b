#pragma once

#include <functional>
#include "bayeslogit/data/table/cells/cells.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit {

// How many records at the start of a sample describe its columns, as a survey's questions or a row of units do.
std::size_t count_description_rows(const Chunk& text, const Cells& sample, const FileLayout& layout,
                                   const MissingTokens& missing);

// Spreadsheets often name groups of columns above the columns' own names, which leaves gaps or repeats in the header.
// This gives the line of those names, or 0.
std::uint64_t find_lower_header(const Cells& sample, const FileLayout& layout, const MissingTokens& missing);

// Some layouts cause errors far from the reader, such as an outcome with four values. This adds their cause.
class LayoutAdvice {
 public:
  void consider(const FileLayout& layout);

  // Runs work, in which consider() may be called. Odd rows that cause no error get a note.
  void around(Notes& notes, const std::function<void()>& work) const;

 private:
  std::optional<Message> on_rows_;
  std::optional<Message> on_spaces_;
};

}  // namespace bayeslogit
