#pragma once

#include <zlib.h>

#include <cmath>
#include <string>
#include <vector>

#include "bayeslogit/data/table/reader.hpp"

namespace bayeslogit::testing {

// Every column of some files, read and written out plainly.
struct TableContents {
  explicit TableContents(const std::vector<std::string>& paths, const ReadOptions& options = {}, int threads = 1,
                         std::size_t memory = BlockStore::unlimited,
                         const Communicator& communicator = Communicator::single()) {
    const auto all = [](const Schema& schema) {
      std::vector<ColumnRequest> requests(schema.names.size());
      for (std::size_t i = 0; i < requests.size(); ++i) requests[i].name = schema.names[i];
      return requests;
    };
    table = read_table({input_tables(paths), options, memory, &communicator}, {.choose = all}, notes, {threads, {}});
    for (const TableColumn& column : table.columns) names.push_back(column.name);
    std::vector<double> scratch;
    for (std::size_t b = 0; b < table.blocks.size(); ++b) {
      const TableBlock block = table.load(b, scratch);
      const std::vector<std::uint64_t> block_lines = table.lines_of(table.blocks[b]);
      for (std::size_t n = 0; n < block.rows; ++n) {
        lines.push_back(block_lines[n]);
        rows.emplace_back();
        for (std::size_t c = 0; c < names.size(); ++c) rows.back().push_back(cell(block, n, c));
      }
    }
  }

  Table table;
  Notes notes;
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> rows;  // numbers in their shortest form; a missing cell is empty
  std::vector<std::uint64_t> lines;

 private:
  std::string cell(const TableBlock& block, std::size_t n, std::size_t c) const {
    const TableColumn& column = table.columns[c];
    if (column.type == ColumnType::number)
      return std::isnan(block.numbers(c)[n]) ? "" : number_text(block.numbers(c)[n]);
    return block.codes(c)[n] == missing_code ? "" : column.levels.at(block.codes(c)[n]);
  }
};

inline std::string gzipped(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

}  // namespace bayeslogit::testing
