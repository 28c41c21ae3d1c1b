// Typed columns, in blocks of rows: 8 bytes for a number and 4 for the code of a text.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "bayeslogit/data/table/profile.hpp"
#include "bayeslogit/data/table/read_options.hpp"
#include "bayeslogit/support/parallel/block_store.hpp"
#include "bayeslogit/support/parallel/communicator.hpp"

namespace bayeslogit {

// Where each column lies in a block.
class BlockLayout {
 public:
  void add(ColumnType type) { offsets_.push_back(offsets_.back() + (type == ColumnType::number ? 2 : 1)); }
  std::size_t doubles(std::size_t stride) const { return offset(offsets_.size() - 1, stride); }
  std::size_t offset(std::size_t column, std::size_t stride) const { return offsets_[column] * stride / 2; }

 private:
  std::vector<std::size_t> offsets_{0};
};

struct TableBlock {
  const BlockLayout* layout = nullptr;
  double* data = nullptr;
  std::size_t rows = 0;
  std::size_t stride = 0;

  double* numbers(std::size_t column) const { return data + layout->offset(column, stride); }
  std::int32_t* codes(std::size_t column) const { return reinterpret_cast<std::int32_t*>(numbers(column)); }
};

struct TableColumn {
  std::string name;
  ColumnType type = ColumnType::number;
  Profile profile;
  // Of a text column, by code. Past `most_levels` they are not all kept, and `distinct` is an estimate.
  std::vector<std::string> levels;
  std::vector<std::uint64_t> counts;
  double distinct = 0;

  // Of a column that was computed and not read: the columns that it comes from.
  std::vector<std::size_t> sources;
  bool is_numeric_on_request = false;

  bool is_grouping = false;                   // as in its ColumnRequest
  bool levels_are_ordered = false;            // by the user or by their codes, so the first is the reference
  std::shared_ptr<const ValueLabels> labels;  // null if it has none

  bool is_computed() const { return !sources.empty(); }
  static constexpr std::size_t most_levels = 40'000;
  static constexpr std::size_t most_group_levels = 10'000'000;
  bool has_all_levels() const { return levels.size() < (is_grouping ? most_group_levels + 1 : most_levels); }
};

// Where several ranks share the rows, the blocks are this rank's and all else is the same on every rank.
struct Table {
  struct Block {
    BlockStore::Handle handle;
    std::size_t rows = 0;
    std::size_t stride = 0;
    std::size_t file = 0;
    std::uint64_t first_row = 0;  // among the rows read
    std::uint64_t first_line = 0;
    BlockStore::Handle line_offsets;  // 4 bytes a row; empty if the rows stand on consecutive lines
  };

  std::vector<std::string> files;
  std::vector<Origin> origins;  // of those
  std::vector<TableColumn> columns;
  BlockLayout layout;
  std::vector<Block> blocks;
  std::unique_ptr<BlockStore> store;
  std::uint64_t rows_read = 0;
  std::uint64_t rows_excluded = 0;  // by a filter, and so not among those read
  std::uint64_t totals_rows = 0;    // skipped, and not among those read either
  ReadOptions reading;              // as given, with what the files have settled
  char decimal_mark = '.';
  bool mark_is_certain = true;
  bool is_frame = false;  // whose text is text because the user made it so
  bool has_header = true;
  const Communicator* communicator = &Communicator::single();
  Communicator::Position global_blocks;

  TableBlock load(std::size_t block, std::vector<double>& scratch) const;
  // For a look at a few columns of a wide table. The others may hold anything.
  TableBlock load(std::size_t block, std::span<const std::size_t> wanted, std::vector<double>& scratch) const;

  std::vector<std::uint64_t> lines_of(const Block& block) const;
  void set_lines(Block& block, std::span<const std::uint64_t> lines) const;
  std::string place_of(std::size_t block, std::size_t row) const;

  // Removes from a loaded block the rows whose `keep` is 0, and stores what is left.
  void keep_rows(std::size_t block, TableBlock& loaded, std::span<const char> keep);
  // Call it once the blocks are read, and again once rows were removed.
  void compact_blocks();

  // Gives this rank's numbers of a column, in order, without the missing ones, until `visit` returns false.
  void scan_numbers(std::size_t column, const std::function<bool(double)>& visit) const;
  // How often each number occurs, on all ranks. It may stop once it has met more than `enough` different ones.
  std::map<double, std::uint64_t> count_numbers(std::size_t column, std::size_t enough) const;
};

}  // namespace bayeslogit
