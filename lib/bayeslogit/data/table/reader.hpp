// Reading whole files into a Table, in parallel, with the types that the whole of them implies.
#pragma once

#include "bayeslogit/data/table/csv/table_file.hpp"
#include "bayeslogit/data/table/row_filter.hpp"
#include "bayeslogit/data/table/table.hpp"
#include "bayeslogit/support/base/message.hpp"
#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit {

struct ColumnRequest {
  std::string name;
  std::optional<ColumnType> type;  // empty: told from the cells
  bool may_be_absent = false;      // of a text column: a file without it has missing values there
  // Of a text column with too many levels to keep: those that must still be told apart from all others.
  std::function<bool(const std::string&)> is_needed;
  bool is_grouping = false;   // a text column that names the levels of a group term, of which there may be millions
  bool holds_counts = false;  // which a row of totals must sum
};

struct TableRequest {
  std::vector<std::string> paths;
  ReadOptions options;
  ExpectedColumns expected;
  // Given the first file's header, says which columns to read. One may be asked for twice, as two types.
  std::function<std::vector<ColumnRequest>(const FileLayout&)> choose;
  std::size_t memory = BlockStore::unlimited;  // for the rows; `unlimited` stands for a share of what is free
  const Communicator* communicator = &Communicator::single();
  // Both are optional, and are asked after `choose`. The blocks get room for computed columns after those read.
  std::function<std::optional<RowFilter>()> filter;
  std::function<std::vector<ColumnType>()> computed;
};

// Stray text in a column of numbers is left in its profile: whether that is an error depends on its use.
Table read_table(const TableRequest& request, Notes& notes, const Context& context);

// The position in this file of each named column. Fails, as bad data, if one is absent. Of a repeated name it is the
// first.
std::vector<std::size_t> locate_columns(const FileLayout& layout, std::span<const std::string> names);

// The same, but empty for an absent column that may be so.
std::vector<std::optional<std::size_t>> locate_requests(const FileLayout& layout,
                                                        std::span<const ColumnRequest> requests);

}  // namespace bayeslogit
