#pragma once

#include "bayeslogit/data/table/loading/cell_filter.hpp"
#include "bayeslogit/data/table/loading/level_collector.hpp"
#include "bayeslogit/data/table/reader.hpp"
#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit {

// The position in this file of each column, or nothing for an absent one that may be so.
std::vector<std::optional<std::size_t>> locate_requests(const Schema& schema, std::span<const ColumnRequest> requests);

// Appends sources to a table whose columns, types and file names are already set.
class FileLoader {
 public:
  // There are a request and rules for each of the table's columns. The filter may be null.
  FileLoader(Table& table, std::span<const ColumnRequest> requests, std::span<const CellRules> rules,
             const RowFilter* filter, const Context& context);
  // Leaves out a last row that stands on `totals_line`. Returns whether the last row is labelled as a total.
  bool load(ColumnSource& source, std::size_t file_index, char decimal_mark, std::uint64_t totals_line);
  // Where several ranks share the rows, this is when they tell each other what they have found.
  void finish();
  const FilterTally& filter_tally() const { return filter_tally_; }

 private:
  struct Worker {
    std::optional<bool> ends_in_total;  // by its label; empty if the chunk has no rows
    std::optional<CellFilter> filter;
    FilterTally filter_tally;
    std::vector<Table::Block> blocks;
    std::vector<TableBlock> views;
    std::vector<std::vector<double>> spilled;
    std::vector<Profile> profiles;
    std::vector<LocalLevels> levels;  // for each text column
  };

  void parse(Worker& worker, Cells& cells, std::size_t file_index);
  void parse_block(Worker& worker, const Cells& cells, std::size_t first_row);
  void commit(Worker& worker, std::size_t file_index);
  void merge_ranks();
  // For each text column: the new code of each old one, or nothing if they stay.
  void recode(std::span<const std::vector<std::int32_t>> new_codes);

  Table& table_;
  std::span<const ColumnRequest> requests_;
  const RowFilter* filter_;
  FilterTally filter_tally_;
  // For each column, in the file being loaded.
  std::vector<std::optional<std::size_t>> indices_;  // among the cells
  std::vector<NumberReader> readers_;
  const Context& context_;
  std::vector<std::size_t> text_columns_;
  std::vector<LevelCollector> collectors_;
  std::vector<std::vector<std::string>> orders_;  // of the levels of each column
};

}  // namespace bayeslogit
