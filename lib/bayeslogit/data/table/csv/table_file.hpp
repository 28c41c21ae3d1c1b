// A text file opened as a table: its dialect and header are told from its first rows, and the rest comes in chunks.
#pragma once

#include <deque>
#include <map>

#include "bayeslogit/data/table/column_source.hpp"
#include "bayeslogit/data/table/profile.hpp"
#include "bayeslogit/data/table/read_options.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// The names that a file is known to hold, when it is read for a model. They settle what its first rows may not.
struct ExpectedColumns {
  std::vector<std::string> names;
  bool headerless = false;  // as the training file was
  bool streaming = false;   // the first rows may be all that has arrived
  char decimal_mark = '.';  // the training file's
};

// Whole records of a file, by their bytes.
struct RecordRange {
  std::uint64_t begin = 0;  // 0: at the table's first row
  std::uint64_t first_line = 1;
  std::uint64_t end = UINT64_MAX;
};

class TableFile : public ColumnSource {
 public:
  TableFile(std::shared_ptr<Input> input, const ReadOptions& options, const ExpectedColumns& expected = {});

  const Schema& schema() const override { return layout_; }
  const Cells& sample() const override { return sample_; }
  bool is_small() const override { return !input_->is_pipe() && input_->size() < (1 << 16); }
  Selected select(std::size_t position, const Use& use) override;
  void scan(const Scan& how, const Context& context) override;
  TableFile* text() override { return this; }

  const Input& input() const { return *input_; }
  const ReadOptions& options() const { return options_; }
  const ExpectedColumns& expected() const { return expected_; }
  const FileLayout& layout() const { return layout_; }
  void add_notes(std::span<const std::string> notes) {
    layout_.notes.insert(layout_.notes.begin(), notes.begin(), notes.end());
  }
  // The scan shows it each chunk in order, with its slot, before the work on it.
  std::function<void(const Chunk&, int slot)> on_chunk;

  // The decimal mark, if some cell of the sample can be read with only one.
  std::optional<char> evident_mark() const;
  // Where none is: the one to try first.
  char likely_mark() const { return layout_.delimiter == ',' ? '.' : expected_.decimal_mark; }
  // Where no mark is evident: a cell such as 2.523, if the column's other cells suggest that it may be 2523.
  Occurrences doubtful_point(std::size_t column) const;

  // These are for a file of plain UTF-8, before its first chunk: the rows below the header, and a choice among them.
  RecordRange body() const { return {chunks_.skipped(), chunks_.line()}; }
  void keep_to(RecordRange range);

  bool next(Chunk& chunk);
  // Reads one more chunk ahead, and keeps it for next(). Null at the end, or once 64 MiB are kept.
  const Chunk* peek();

 private:
  void skip_lines(std::size_t count);
  void skip_records(std::size_t count);
  void sample_ahead();
  void find_table();
  void take_sample(std::string_view text, std::uint64_t first_line);
  bool first_row_is_header() const;
  void resolve_names();

  std::shared_ptr<Input> input_;
  ReadOptions options_;
  ExpectedColumns expected_;
  ChunkReader chunks_;
  FileLayout layout_;
  std::map<std::string, std::size_t> selected_;  // by name, if some name repeats
  Chunk sample_text_;
  Cells sample_;
  std::deque<Chunk> peeked_;
  std::size_t peeked_bytes_ = 0;
  std::size_t chunk_bytes_;
};

}  // namespace bayeslogit
