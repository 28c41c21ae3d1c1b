#pragma once

#include "bayeslogit/parallel/context.hpp"
#include "bayeslogit/table/csv/table_file.hpp"
#include "bayeslogit/table/level_collector.hpp"

namespace bayeslogit {

// Appends files to a table whose columns, types and file names are already set.
class FileLoader {
 public:
  FileLoader(Table& table, const MissingTokens& missing, const Context& context);

  // `positions` says where each of the table's columns stands in this file.
  void load(TableFile& file, std::size_t file_index, std::span<const std::size_t> positions, const Input& input,
            char decimal_mark);
  // Where several ranks share the rows, this is when they tell each other what they have found.
  void finish();

 private:
  struct Worker {
    Chunk chunk;
    Cells cells;
    std::vector<Table::Block> blocks;
    std::vector<TableBlock> views;
    std::vector<std::vector<double>> spilled;
    std::vector<Profile> profiles;
    std::vector<LocalLevels> levels;  // for each text column
  };

  void parse(Worker& worker, std::size_t file_index, std::span<const std::size_t> positions);
  void parse_block(Worker& worker, std::size_t first_row, std::span<const std::size_t> positions);
  void commit(Worker& worker, std::size_t file_index);
  void merge_ranks();

  Table& table_;
  NumberReader reader_;       // for levels, by the table's decimal mark
  NumberReader file_reader_;  // for numbers, by that of the file being loaded
  const Context& context_;
  std::vector<std::size_t> text_columns_;
  std::vector<LevelCollector> collectors_;
};

}  // namespace bayeslogit
