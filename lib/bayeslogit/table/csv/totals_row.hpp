#pragma once

#include "bayeslogit/table/csv/table_file.hpp"
#include "bayeslogit/table/profile.hpp"

namespace bayeslogit {

// A last row that sums the others, as spreadsheets add.
struct TotalsRow {
  std::uint64_t line = 0;
  std::string label;
  bool adds_up = true;  // if not, the row only resembles one, and is read as data

  auto parts() { return std::tie(line, label, adds_up); }
};

// The cell, such as "Total" or "All sites", that labels the last row as a total, unless the row above has it too.
std::optional<std::string> totals_label(const Cells& cells, std::size_t width);

struct SummedColumn {
  std::size_t position;
  NumberReader reader;
  bool holds_counts;
};

// Reads the rest of the file. Its last row is one if it has that label, its counts are the sums of those above, and
// so is some number of which at least two rows have a part. With the label, it resembles one if such a number adds up
// although a count does not, or if a count is about as large as the sum, as when a row was edited afterwards.
std::optional<TotalsRow> find_totals_row(TableFile& file, std::span<const SummedColumn> columns);

}  // namespace bayeslogit
