#include "bayeslogit/data/table/csv/chunk.hpp"

#include <algorithm>

#include "bayeslogit/data/table/csv/record.hpp"
#include "bayeslogit/data/table/read_options.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t least_read = 16;  // room for any one character that a conversion gives

}  // namespace

kernels::Survey whole_records(std::string_view text, char delimiter) {
  kernels::Survey survey = kernels::survey(text, delimiter);
  if (!survey.stray_quotes) return survey;
  std::string_view rest = text;
  while (const std::optional<Record> record = pop_record(rest, delimiter)) survey.lines += record->lines;
  survey.end = text.size() - rest.size();
  return survey;
}

// Supplies the last line's end if the file lacks it.
std::size_t ChunkReader::read(std::span<char> buffer) {
  if (at_end_) return 0;
  if (const std::size_t count = source_->read(buffer); count > 0) {
    line_is_open_ = buffer[count - 1] != '\n' && buffer[count - 1] != '\r';
    return count;
  }
  at_end_ = true;
  buffer[0] = '\n';
  return line_is_open_ ? 1 : 0;
}

bool ChunkReader::look_further() {
  if (ahead().size() > 2 * most_record_bytes) fail_as_too_long();
  const std::size_t size = ahead_.size();
  ahead_.resize(size + std::max<std::size_t>(size, 1 << 16));
  std::size_t filled = size;
  do {
    filled += read(std::span(ahead_).subspan(filled));
  } while (!at_end_ && ahead_.size() - filled >= least_read && (!eager_ || size > (1 << 20)));
  ahead_.resize(filled);
  return filled > size;
}

void ChunkReader::skip(std::size_t bytes, std::size_t lines) {
  if (bytes > 0) after_return_ = ahead()[bytes - 1] == '\r';
  taken_ += bytes;
  skipped_ += bytes;
  line_ += lines;
}

void ChunkReader::fill(PaddedText& text, std::size_t bytes) {
  const std::size_t before = text.size();
  const std::string_view held = ahead().substr(0, bytes - before);
  text.append(held);
  taken_ += held.size();
  while (text.size() < bytes && !at_end_ && !(eager_ && text.size() > before)) {
    text.grow(read(text.room(std::max(bytes - text.size(), least_read))));
  }
  if (text.size() > bytes) {
    ahead_ = text.view().substr(bytes);
    taken_ = 0;
    text.truncate(bytes);
  }
}

bool ChunkReader::next(Chunk& chunk, char delimiter, std::size_t bytes) {
  PaddedText& text = chunk.text;
  text.truncate(0);
  chunk.first_line = line_;
  if (after_return_) {
    // The last chunk ended in CR, so an LF here is the rest of that line end.
    after_return_ = false;
    fill(text, 1);
    if (text.view() == "\n") text.truncate(0);
  }
  kernels::Survey records;
  while (records.end == 0) {
    if (text.size() > most_record_bytes) fail_as_too_long();
    if (text.size() >= bytes) bytes = std::min(2 * text.size(), most_record_bytes + 1);
    fill(text, bytes);
    records = whole_records(text.view(), delimiter);
    // What is left at the very end holds an unclosed quote, which the splitter will report.
    if (records.end == 0 && at_end_ && ahead().empty()) return text.size() > 0;
  }
  ahead_ = std::string(text.view().substr(records.end)).append(ahead());
  taken_ = 0;
  text.truncate(records.end);
  after_return_ = text.view().back() == '\r';
  line_ += records.lines;
  return true;
}

void ChunkReader::fail_as_too_long() const {
  fail(Fault::data, "{}, line {}: a record is longer than the limit of 16 MiB. Look for a quote that is never closed.",
       printable(name_), line_);
}

}  // namespace bayeslogit
