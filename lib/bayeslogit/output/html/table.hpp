#pragma once

#include "bayeslogit/output/html/view.hpp"

namespace bayeslogit::html {

struct TextTable {
  enum class Kind {
    heading,  // of a row. One that repeats is drawn paler, since a browser would not copy an empty cell
    words,
    number,
    range,  // "a to b", which the CSV has as two columns
  };
  struct Column {
    std::string title;
    Kind kind = Kind::number;
  };

  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;  // a short row ends in empty cells

  // Removes a column that does not apply.
  void drop(std::size_t column);

  View view() const;  // for table.mustache
  // Numbers are as the page rounds them, in the spelling that programs read.
  std::string csv() const;
};

}  // namespace bayeslogit::html
