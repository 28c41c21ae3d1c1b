// Reading whole files into a Table, in parallel, with the types that the whole of them implies.
#pragma once

#include "bayeslogit/base/message.hpp"
#include "bayeslogit/parallel/context.hpp"
#include "bayeslogit/table/csv/table_file.hpp"
#include "bayeslogit/table/table.hpp"

namespace bayeslogit {

struct ColumnRequest {
  std::string name;
  std::optional<ColumnType> type;  // empty: told from the cells
};

struct TableRequest {
  std::vector<std::string> paths;
  ReadOptions options;
  ExpectedColumns expected;
  // Given the first file's header, says which columns to read. One may be asked for twice, as two types.
  std::function<std::vector<ColumnRequest>(const FileLayout&)> choose;
  std::size_t memory = BlockStore::unlimited;  // for the rows; `unlimited` stands for a share of what is free
  const Communicator* communicator = &Communicator::single();
};

// Stray text in a column of numbers is left in its profile: whether that is an error depends on its use.
Table read_table(const TableRequest& request, Notes& notes, const Context& context);

// The position in this file of each named column. Fails, as bad data, if one is absent.
std::vector<std::size_t> locate_columns(const FileLayout& layout, std::span<const std::string> names);

}  // namespace bayeslogit
