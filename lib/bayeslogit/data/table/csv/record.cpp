#include "bayeslogit/data/table/csv/record.hpp"

#include <limits>  // csv.h needs it, and does not include it
#define CSV_IO_NO_THREAD
#include <libfccp/csv.h>

#include "bayeslogit/data/table/read_options.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

using SplitFault = RecordSplitter::Fault;

bool is_padding(char byte, char delimiter) { return (byte == ' ' || byte == '\t') && byte != delimiter; }

enum class CellState { start, bare, quoted, closed };

// The state after a byte that does not end the record.
CellState after(CellState state, char byte, char delimiter) {
  if (state == CellState::quoted) return byte == '"' ? CellState::closed : state;
  if (byte == delimiter) return CellState::start;
  if (state == CellState::bare || (state == CellState::start && is_padding(byte, delimiter))) return state;
  return byte == '"' ? CellState::quoted : CellState::bare;
}

// The library would let "a"b"c" pass as one cell.
bool is_quoted_whole(std::string_view cell) {
  if (cell.size() < 2 || cell.back() != '"') return false;
  for (std::size_t i = 1; i + 1 < cell.size(); ++i) {
    if (cell[i] == '"' && (++i + 1 == cell.size() || cell[i] != '"')) return false;
  }
  return true;
}

template <char delimiter>
SplitFault split_at(std::string& record, std::vector<std::string_view>& cells) {
  using Quoted = io::double_quote_escape<delimiter, '"'>;
  using Bare = io::no_quote_escape<delimiter>;
  for (char* begin = record.data();;) {
    while (is_padding(*begin, delimiter)) ++begin;
    const bool quoted = *begin == '"';
    char* end = begin;
    try {
      end += (quoted ? Quoted::find_next_column_end(begin) : Bare::find_next_column_end(begin)) - begin;
    } catch (const io::error::escaped_string_not_closed&) {
      cells.emplace_back(begin);
      return std::string_view(begin + 1).find('"') == std::string_view::npos ? SplitFault::unclosed_quote
                                                                             : SplitFault::text_after_quote;
    }
    char* const next = *end == '\0' ? nullptr : end + 1;
    io::trim_chars<' ', '\t'>::trim(begin, end);
    if (quoted && !is_quoted_whole({begin, end})) {
      cells.emplace_back(begin, end);
      return SplitFault::text_after_quote;
    }
    if (quoted) Quoted::unescape(begin, end);
    cells.push_back(trimmed({begin, end}));
    if (cells.size() > most_columns + 1) return SplitFault::too_many_cells;
    if (!next) return SplitFault::none;
    begin = next;
  }
}

// The library takes its delimiter at compile time.
template <std::size_t i = 0>
auto splitter_for(char delimiter) {
  if constexpr (i + 1 < delimiters.size()) {
    if (delimiter != delimiters[i]) return splitter_for<i + 1>(delimiter);
  }
  return &split_at<delimiters[i]>;
}

}  // namespace

std::optional<Record> pop_record(std::string_view& text, char delimiter) {
  CellState state = CellState::start;
  std::size_t lines = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char byte = text[i];
    if (byte == '\n' || byte == '\r') {
      const Record record{text.substr(0, i), ++lines};
      if (text.substr(i, 2) == "\r\n") ++i;
      if (state == CellState::quoted) continue;
      text.remove_prefix(i + 1);
      return record;
    }
    state = after(state, byte, delimiter);
  }
  return std::nullopt;
}

std::optional<std::vector<std::string>> salvage_cells(std::string_view record, char delimiter) {
  RecordSplitter splitter(delimiter);
  std::vector<std::string> cells;
  CellState state = CellState::start;
  for (std::size_t begin = 0, end = 0; end <= record.size() && cells.size() <= most_columns; ++end) {
    if (end < record.size()) {
      state = after(state, record[end], delimiter);
      if (state == CellState::quoted || record[end] != delimiter) continue;
    }
    const std::string_view raw = record.substr(begin, end - begin);
    const bool is_sound = splitter.split(raw) == SplitFault::none;
    if (!is_sound && raw.find_first_of("\r\n") != std::string_view::npos) return std::nullopt;
    cells.emplace_back(is_sound ? splitter.cells().front() : trimmed(raw));
    begin = end + 1;
  }
  return cells;
}

RecordSplitter::RecordSplitter(char delimiter) : split_(splitter_for(delimiter)) {}

RecordSplitter::Fault RecordSplitter::split(std::string_view record) {
  record_ = record;
  cells_.clear();
  return split_(record_, cells_);
}

}  // namespace bayeslogit
