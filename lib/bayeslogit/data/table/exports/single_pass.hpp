// What training learns by reading a file again, for rows that are answered as they are read.
#pragma once

#include <deque>
#include <functional>

#include "bayeslogit/data/table/exports/totals_row.hpp"

namespace bayeslogit {

// Reads ahead until some row shows whether the day or the month comes first, in each of the `used` columns whose order
// training left open. A pipe is waited for only while a date that has come is in doubt, and never if it keeps bad rows.
void settle_date_orders(TableFile& file, bool is_pipe, std::span<const std::size_t> used, ReadOptions& reading);

// Finds a row of totals. Nothing is summed until a chunk ends in a row that is labelled as one.
class TotalsWatch {
 public:
  using FileSearch = std::function<std::optional<TotalsRow>(const std::vector<SummedColumn>&)>;

  // `search_file` opens the input anew, which a pipe does not allow.
  TotalsWatch(const Input& input, const FileLayout& layout, std::vector<SummedColumn> columns, FileSearch search_file)
      : input_(input),
        layout_(layout),
        columns_(columns),
        finder_(std::move(columns)),
        search_file_(std::move(search_file)) {}

  // Takes each chunk in turn. What it returns is the last row of that chunk or, in a file, of a later one.
  std::optional<TotalsRow> see(const Chunk& chunk);

 private:
  std::optional<TotalsRow> see_in_pipe(const Chunk& chunk);

  const Input& input_;
  const FileLayout& layout_;
  std::vector<SummedColumn> columns_;
  TotalsFinder finder_;
  FileSearch search_file_;  // empty once it has run
  std::optional<TotalsRow> of_file_;
  std::deque<Chunk> unsummed_;
  std::size_t piped_bytes_ = 0;
};

}  // namespace bayeslogit
