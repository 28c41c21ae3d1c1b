// The binary formats that a table may come in, told by their first bytes. A new one is a row in signatures.cpp.
#pragma once

#include "bayeslogit/data/table/column_source.hpp"
#include "bayeslogit/data/table/formats/stored_values.hpp"

namespace bayeslogit {

struct BinaryFormat;

// Both are given a file that can be read at any offset.
using OpenColumns = std::unique_ptr<ColumnSource>(std::shared_ptr<Input> input, const ReadOptions& options,
                                                  const BinaryFormat& format);
// Gives CSV, with the decimal mark of the options or else a point.
using ConvertToText = std::shared_ptr<Input>(const Input& input, const ReadOptions& options,
                                             std::vector<std::string>& notes);

OpenColumns open_package_file;
ConvertToText sheet_as_text;

struct BinaryFormat {
  std::vector<std::string_view> signatures;
  std::string_view kind;
  std::string_view remedy;  // if it cannot be read
  // A format has typed columns, or else loose cells that are read as text is.
  OpenColumns* open = nullptr;
  ConvertToText* as_text = nullptr;
  std::size_t offset = 0;  // of the signature
  // Of a statistics package's file: ReadStat's name for it, and the meaning of its display formats.
  std::string_view parser;
  std::optional<DateScale> (*dates)(std::string_view format) = nullptr;
};

// Null for text. Fails, saying what to do, if it is a format that this build does not read.
const BinaryFormat* recognise_format(std::string_view start, const std::string& file);

}  // namespace bayeslogit
