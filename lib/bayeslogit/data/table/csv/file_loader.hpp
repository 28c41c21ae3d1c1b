#pragma once

#include "bayeslogit/data/table/csv/cell_filter.hpp"
#include "bayeslogit/data/table/csv/table_file.hpp"
#include "bayeslogit/data/table/level_collector.hpp"
#include "bayeslogit/data/table/reader.hpp"
#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit {

// Appends files to a table whose columns, types and file names are already set.
class FileLoader {
 public:
  // There is a request for each of the table's columns, and rules for each of those and then for each of the filter's.
  // The filter may be null.
  FileLoader(Table& table, std::span<const ColumnRequest> requests, std::span<const CellRules> rules,
             const RowFilter* filter, const Context& context);
  // Leaves out a last row that stands on `totals_line`. Returns whether the last row is labelled as a total.
  bool load(TableFile& file, std::size_t file_index, const Input& input, char decimal_mark, std::uint64_t totals_line);
  // Where several ranks share the rows, this is when they tell each other what they have found.
  void finish();
  const FilterTally& filter_tally() const { return filter_tally_; }

 private:
  struct Worker {
    Chunk chunk;
    Cells cells;
    std::optional<bool> ends_in_total;  // by its label; empty if the chunk has no rows
    std::optional<CellFilter> filter;
    FilterTally filter_tally;
    std::vector<Table::Block> blocks;
    std::vector<TableBlock> views;
    std::vector<std::vector<double>> spilled;
    std::vector<Profile> profiles;
    std::vector<LocalLevels> levels;  // for each text column
  };

  void parse(Worker& worker, std::size_t file_index);
  void parse_block(Worker& worker, std::size_t first_row);
  void commit(Worker& worker, std::size_t file_index);
  void merge_ranks();

  Table& table_;
  std::span<const ColumnRequest> requests_;
  std::span<const CellRules> rules_;
  const RowFilter* filter_;
  FilterTally filter_tally_;
  // For each column, in the file being loaded.
  std::vector<std::optional<std::size_t>> positions_;
  std::vector<NumberReader> readers_;
  const Context& context_;
  std::vector<std::size_t> text_columns_;
  std::vector<LevelCollector> collectors_;
};

}  // namespace bayeslogit
