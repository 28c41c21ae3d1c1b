// Choosing rows while they are read. The others never reach the table, so they have no say in a column's type, levels
// or missing values.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "bayeslogit/data/table/operand.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// How many of the rows that were left out have each combination of some cells. A missing cell is empty.
using ExcludedRows = std::map<std::vector<std::string>, std::uint64_t>;

struct RowFilter {
  struct Column {
    std::string name;
    std::vector<std::string> texts;  // that the condition looks for in it
    bool needs_spelling = false;     // it is compared with a text, a date or a long id, for which a number will not do
  };

  std::string text;
  std::vector<Column> columns;
  // Gives each row of a block 0 to leave it out, NaN if a missing value leaves that open, or not_a_value.
  std::function<void(std::span<const Operand> operands, std::size_t rows, double* verdicts)> evaluate;
  // If it is not null, it gets those counts for these of the columns, once all rows are judged.
  ExcludedRows* excluded_rows = nullptr;
  std::vector<std::size_t> counted_by;

  std::vector<std::string> column_names() const;
};

// What a filter has met.
struct FilterTally {
  std::uint64_t excluded = 0;
  std::uint64_t undecided = 0;  // of those, the ones for which a missing value is the reason
  std::string fault;            // about the first row that has no verdict
  std::vector<std::pair<std::size_t, std::string>> texts_met;  // each with its column
  std::vector<Profile> profiles;  // of its columns in a file; they show which kinds of cell occur, but not how often
  ExcludedRows excluded_rows;

  // Appends to `keep` whether each row of a block stays.
  void judge(const RowFilter& filter, std::span<const Operand> operands, std::size_t rows,
             const std::function<std::string(std::size_t row)>& place_of, std::vector<char>& keep);
  void meet(const RowFilter& filter, std::size_t column, const std::string& text);
  // Once all rows are judged: fails at a fault or if no row was kept, and otherwise counts the rest in a note.
  void conclude(const RowFilter& filter, std::uint64_t kept, Notes& notes) const;

  void operator+=(const FilterTally& later);
  auto parts() { return std::tie(excluded, undecided, fault, texts_met, profiles, excluded_rows); }
};

// "'x' is 3 and 'g' is 'a'"
std::string describe_operands(std::span<const std::string> names, std::span<const Operand> operands, std::size_t row);

}  // namespace bayeslogit
