// Reading whole sources into a Table, in parallel, with the types that the whole of them implies.
#pragma once

#include "bayeslogit/data/table/input_table.hpp"
#include "bayeslogit/data/table/row_filter.hpp"
#include "bayeslogit/data/table/table.hpp"
#include "bayeslogit/support/base/message.hpp"
#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit {

class LayoutAdvice;

struct ColumnRequest {
  std::string name;
  std::optional<ColumnType> type;  // empty: told from the cells
  bool may_be_absent = false;      // of a text column: a file without it has missing values there
  // Of a text column with too many levels to keep: those that must still be told apart from all others.
  std::function<bool(const std::string&)> is_needed;
  bool is_grouping = false;   // a text column that names the levels of a group term, of which there may be millions
  bool holds_counts = false;  // which a row of totals must sum
  std::vector<std::string> known_levels;  // a model's, against which labels and codes are matched

  ColumnSource::Use use() const { return {type, may_be_absent}; }
};

// Tables that are read as one.
struct DataSource {
  std::vector<InputTable> tables;
  ReadOptions options;
  std::size_t memory = BlockStore::unlimited;  // for the rows; `unlimited` stands for a share of what is free
  const Communicator* communicator = &Communicator::single();  // that shares the rows, and outlives them
  bool may_end_in_totals = true;
};

struct TableRequest {
  ExpectedColumns expected;
  // Given the first table's schema, says which columns to read. One may be asked for twice, as two types.
  std::function<std::vector<ColumnRequest>(const Schema&)> choose;
  LayoutAdvice* advice = nullptr;  // is shown the first table, if that is text
  // Both are optional, and are asked after `choose`. The blocks get room for computed columns after those read.
  std::function<std::optional<RowFilter>()> filter;
  std::function<std::vector<ColumnType>()> computed;
};

// Stray text in a column of numbers is left in its profile: whether that is an error depends on its use.
Table read_table(const DataSource& data, const TableRequest& request, Notes& notes, const Context& context);

}  // namespace bayeslogit
