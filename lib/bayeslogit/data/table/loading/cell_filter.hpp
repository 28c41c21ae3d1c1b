// A RowFilter at work on one thread's chunks of one file.
#pragma once

#include "bayeslogit/data/table/cells/dictionary.hpp"
#include "bayeslogit/data/table/profile.hpp"
#include "bayeslogit/data/table/row_filter.hpp"
#include "bayeslogit/support/parallel/block_store.hpp"

namespace bayeslogit {

class CellFilter {
 public:
  struct Source {
    std::size_t index;  // among the cells
    NumberReader reader;
  };

  // The filter, and the sources of its columns, must outlive this.
  CellFilter(const RowFilter& filter, std::span<const Source> sources, bool mark_is_certain);

  // Removes the rows that the filter leaves out.
  FilterTally apply(Cells& cells);

 private:
  struct Column {
    bool holds_text = false;
    std::vector<double> numbers = std::vector<double>(block_rows);
    std::vector<std::int32_t> codes = std::vector<std::int32_t>(block_rows);
    Dictionary dictionary;
    std::vector<CellValue> values{{}};
  };

  Operand read(std::size_t c, const Cells& cells, std::size_t first_row, std::size_t rows, FilterTally& tally);

  const RowFilter& filter_;
  std::span<const Source> sources_;
  bool mark_is_certain_;
  std::vector<Column> columns_;
};

}  // namespace bayeslogit
