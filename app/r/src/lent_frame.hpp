#pragma once

#include <deque>

#include "bayeslogit/data/table/frame.hpp"
#include "values.hpp"

namespace bayeslogit::r {

// A data frame, as plain_rows() in R/columns.R leaves it, lent to the library for one call. Doubles are read where they
// lie, and another column is converted only if the library asks for it.
class LentFrame {
 public:
  explicit LentFrame(SEXP rows);
  LentFrame(const LentFrame&) = delete;
  LentFrame& operator=(const LentFrame&) = delete;

  const Frame& frame() const { return frame_; }

 private:
  FrameColumn lend(std::size_t position, std::optional<ColumnType> type);
  FrameColumn from_integers(SEXP column, bool as_levels);
  // The levels are the distinct values, in the order in which they come.
  template <class Value, class IsMissing, class Name>
  FrameColumn coded(const Value* values, IsMissing is_missing, Name name);

  SEXP rows_;
  Frame frame_;
  std::deque<std::vector<double>> numbers_;
  std::deque<std::vector<std::int32_t>> codes_;
};

}  // namespace bayeslogit::r
