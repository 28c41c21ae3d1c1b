// Finding the delimiter and the top of the table in a file's first lines.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bayeslogit {

struct Opening {
  struct Row {
    std::vector<std::string> cells;
    std::size_t begin = 0;  // bytes before it
    std::size_t end = 0;    // and through its line end
    std::size_t lines_before = 0;
    std::size_t lines = 1;

    std::size_t filled() const;
  };

  char delimiter = ',';
  std::vector<Row> rows;   // whole records, without the blank ones
  std::size_t titles = 0;  // how many of them stand above the table
  std::size_t width = 0;   // the commonest number of cells
};

inline constexpr std::size_t opening_rows = 100;

// Without a given delimiter, takes the one that cuts most rows into the same number of cells.
Opening read_opening(std::string_view text, std::optional<char> delimiter);

}  // namespace bayeslogit
