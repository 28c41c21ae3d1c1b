// What training learns by reading a file again, for rows that are answered as they are read.
#pragma once

#include <deque>

#include "bayeslogit/data/table/exports/totals_row.hpp"

namespace bayeslogit {

// Reads ahead until some row shows whether the day or the month comes first, in each of the `used` columns whose order
// training left open. A pipe is waited for only while a date that has come is in doubt, and never if it keeps bad rows.
void settle_date_orders(TableFile& file, std::span<const std::size_t> used, ReadOptions& reading);

// Finds a row of totals. Nothing is summed until a chunk ends in a row that is labelled as one.
class TotalsWatch {
 public:
  // The file must outlive this.
  TotalsWatch(const TableFile& file, std::vector<SummedColumn> columns)
      : file_(file), input_(file.input()), layout_(file.layout()), columns_(columns), finder_(std::move(columns)) {}

  // Takes each chunk in turn. What it returns is the last row of that chunk or, in a file, of a later one.
  std::optional<TotalsRow> see(const Chunk& chunk);

 private:
  std::optional<TotalsRow> see_in_pipe(const Chunk& chunk);

  const TableFile& file_;
  const Input& input_;
  const FileLayout& layout_;
  std::vector<SummedColumn> columns_;
  TotalsFinder finder_;
  bool has_searched_file_ = false;
  std::optional<TotalsRow> of_file_;
  std::deque<Chunk> unsummed_;
  std::size_t piped_bytes_ = 0;
};

}  // namespace bayeslogit
