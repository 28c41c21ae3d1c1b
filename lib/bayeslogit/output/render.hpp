// One renderer of tables for each medium. The report's is html/table.hpp, and prose is filled in by view.hpp.
#pragma once

#include "bayeslogit/data/table/csv/writer.hpp"
#include "bayeslogit/output/flags.hpp"
#include "bayeslogit/output/result.hpp"

namespace bayeslogit {

// The entries and then the notes, at full precision.
std::string json_text(const Result& result, Wording wording = as_flag);

std::string csv_text(const ResultTable& table, const TextGuards& guards);

// The columns that a reader sees, with each interval and standard error joined to its estimate.
struct ShownColumn {
  std::string title;
  Holds holds = Holds::words;  // of the last field in it
  std::vector<std::string> cells;
};
std::vector<ShownColumn> shown_columns(const ResultTable& table);

inline constexpr std::size_t least_heading_width = 28;  // a row's heading is never cut shorter

// Aligned for a terminal, with the user's names cut as little as lets the lines fit. The last line has no end.
std::string table_text(const ResultTable& table);
// The same, for a table whose cells join several names. `make` cuts each of them to the width.
std::string table_text(const std::function<ResultTable(std::size_t width)>& make);

}  // namespace bayeslogit
