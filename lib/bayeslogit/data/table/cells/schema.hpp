#pragma once

#include <optional>

#include "bayeslogit/data/table/cells/codebook.hpp"
#include "bayeslogit/data/table/cells/origin.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

enum class ColumnType { number, text };

inline constexpr std::int32_t missing_code = -1;  // a missing number is NaN

// What is known of a table before its rows are read.
struct Schema {
  Origin file;
  std::vector<std::string> names;       // in NFC; the first may be empty, and some may repeat
  std::vector<std::size_t> repeats;     // the columns whose name an earlier one has
  std::vector<CodebookEntry> codebook;  // for each column, if the format has one
  std::optional<char> decimal_mark;     // empty if a text file's cells must show it
  bool has_header = true;
  std::vector<std::string> notes;
};

// What one text file's start says about the rest of it.
struct FileLayout : Schema {
  char delimiter = ',';
  std::uint64_t header_line = 1;
  std::size_t description_rows = 0;  // how many rows below the header seem to hold no data; see layout_advice.hpp
  std::uint64_t lower_header = 0;    // the line below the header that seems to hold the names, or 0
  bool keeps_bad_rows = false;       // as in ReadOptions. They stay among the cells only if blank rows do
};

// Of a column that has none in the file.
std::string default_name(std::size_t column);

// The position of each named column. Fails, as bad data, if one is absent. Of a repeated name it is the first.
std::vector<std::size_t> locate_columns(const Schema& schema, std::span<const std::string> names);

// The position of a column that the user named.
std::size_t require_column(const Schema& schema, const std::string& name, const Option& asker);

// A sentence for the end of a message.
Message list_of_columns(const Schema& schema);

}  // namespace bayeslogit
