// A stream of bytes, cut between records into chunks that threads can parse apart.
#pragma once

#include <memory>
#include <string>

#include "bayeslogit/data/table/bytes/source.hpp"
#include "bayeslogit/data/table/csv/scan.hpp"

namespace bayeslogit {

// Text with the margins that the kernels need.
class PaddedText {
 public:
  std::string_view view() const { return {bytes_.data() + kernels::text_margin, size_}; }
  std::size_t size() const { return size_; }
  void truncate(std::size_t size) { size_ = size; }

  std::span<char> room(std::size_t count) {
    const std::size_t needed = size_ + count + 2 * kernels::text_margin;
    if (bytes_.size() < needed) bytes_.resize(needed);
    return {bytes_.data() + kernels::text_margin + size_, count};
  }
  void grow(std::size_t count) { size_ += count; }
  void append(std::string_view text) { grow(text.copy(room(text.size()).data(), text.size())); }

 private:
  std::string bytes_ = std::string(2 * kernels::text_margin, '\0');
  std::size_t size_ = 0;
};

struct Chunk {
  PaddedText text;  // whole records, each with its line end
  std::uint64_t first_line = 1;

  // Without the room that reading left after the text.
  Chunk compact_copy() const {
    Chunk copy{{}, first_line};
    copy.text.append(text.view());
    return copy;
  }
};

// The whole records at the start of a text that starts at a record, and has the kernels' margins.
kernels::Survey whole_records(std::string_view text, char delimiter);

class ChunkReader {
 public:
  // An eager reader hands over whatever records have arrived. Otherwise chunk edges depend on the bytes alone.
  ChunkReader(std::unique_ptr<ByteSource> source, std::string name, bool eager, std::uint64_t first_line = 1)
      : source_(std::move(source)), name_(std::move(name)), eager_(eager), line_(first_line) {}

  // The bytes read but not yet handed over, for a look at the file's start.
  std::string_view ahead() const { return std::string_view(ahead_).substr(taken_); }
  bool look_further();
  void skip(std::size_t bytes, std::size_t lines);
  std::uint64_t line() const { return line_; }
  std::uint64_t skipped() const { return skipped_; }

  bool next(Chunk& chunk, char delimiter, std::size_t bytes);

 private:
  std::size_t read(std::span<char> buffer);
  void fill(PaddedText& text, std::size_t bytes);
  [[noreturn]] void fail_as_too_long() const;

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  bool eager_;
  std::string ahead_;
  std::size_t taken_ = 0;
  std::uint64_t skipped_ = 0;
  std::uint64_t line_;
  bool at_end_ = false;
  bool line_is_open_ = false;
  bool after_return_ = false;
};

}  // namespace bayeslogit
