// Ways to look through the cells of a table.
#pragma once

#include <cmath>
#include <optional>

#include "bayeslogit/data/table/table.hpp"

namespace bayeslogit {

// A cell as one number: its value or its code, and NaN if it is missing.
inline double value_at(const Table& table, const TableBlock& block, std::size_t column, std::size_t row) {
  if (table.columns[column].type == ColumnType::number) return block.numbers(column)[row];
  const std::int32_t code = block.codes(column)[row];
  return code == missing_code ? std::nan("") : code;
}

// Each of this rank's blocks in turn:  for (BlockScan block(table); block.next();) …
class BlockScan : public TableBlock {
 public:
  // If some columns are `wanted`, the others may hold anything.
  explicit BlockScan(const Table& table, std::vector<std::size_t> wanted = {})
      : table_(table), wanted_(std::move(wanted)) {}

  bool next();
  std::size_t index() const { return loaded_ - 1; }
  double value(std::size_t column, std::size_t row) const { return value_at(table_, *this, column, row); }
  std::string place_of(std::size_t row) const { return table_.place_of(index(), row); }
  // Keeps what was written to the block.
  void save() const;

 private:
  const Table& table_;
  std::vector<std::size_t> wanted_;
  std::vector<double> scratch_;
  std::size_t loaded_ = 0;
};

struct FoundCell {
  std::string place;  // of its row
  double value = 0;
};

// The first cell of a column, on any rank, whose value passes the test.
std::optional<FoundCell> find_cell(const Table& table, std::size_t column, const std::function<bool(double)>& test);

// Asks about each row in order, and returns how many it removed.
std::uint64_t keep_rows_if(Table& table, const std::function<bool(const TableBlock& block, std::size_t row)>& stays);

}  // namespace bayeslogit
