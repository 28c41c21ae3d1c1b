#pragma once

#include <cmath>

#include "bayeslogit/data/table/csv/table_file.hpp"
#include "bayeslogit/data/table/profile.hpp"

namespace bayeslogit {

// A last row that sums the others, as spreadsheets add.
struct TotalsRow {
  std::uint64_t line = 0;
  std::string label;
  bool adds_up = true;  // if not, the row only resembles one, and is read as data

  auto parts() { return std::tie(line, label, adds_up); }
};

// The cell, such as "Total" or "All sites", that labels a row as a total, unless the row above has it too.
std::optional<std::string> totals_label(const Cells& cells, std::size_t row, std::size_t width);

// A quick look for such a label in the last line that is not blank.
bool may_end_in_totals(const Chunk& chunk, char delimiter);

struct SummedColumn {
  std::size_t position;
  NumberReader reader;
  bool holds_counts;
};

// Sums a table's rows as they come.
class TotalsFinder {
 public:
  explicit TotalsFinder(std::vector<SummedColumn> columns) : columns_(std::move(columns)), sums_(columns_.size()) {}

  void add(const Chunk& chunk, const FileLayout& layout);
  // The last row so far holds totals if it has that label, its counts are the sums of those above, and so is some
  // number of which at least two rows have a part. With the label, it resembles such a row if such a number adds up
  // although a count does not, or if a count is about as large as the sum, as when a row was edited afterwards.
  std::optional<TotalsRow> last_row() const;

 private:
  struct Sum {
    double above = 0;
    std::uint64_t parts = 0;  // the rows above that are not 0
    double last = NAN;

    void add(double value);
    bool adds_up() const;
  };

  std::vector<SummedColumn> columns_;
  std::vector<Sum> sums_;
  Cells cells_;
  std::optional<TotalsRow> labelled_;
};

// The same for the last row of a file, of which it reads the rest.
std::optional<TotalsRow> find_totals_row(TableFile& file, std::vector<SummedColumn> columns);

}  // namespace bayeslogit
