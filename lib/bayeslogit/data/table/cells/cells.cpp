#include "bayeslogit/data/table/cells/cells.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "bayeslogit/data/table/csv/record.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

bool is_empty(std::string_view cell) { return cell.empty(); }

Message split_fault(RecordSplitter::Fault fault, const std::vector<std::string_view>& cells, const FileLayout& layout,
                    std::uint64_t line) {
  if (fault == RecordSplitter::Fault::too_many_cells) {
    return message("{} has more than the limit of 100,000 columns. Look for line ends that were lost.",
                   place(layout.file, line));
  }
  const std::size_t column = cells.size() - 1;
  return message("{}, column {}: {} {}. A quote inside a quoted cell is written twice, as in \"5\"\" pipe\".",
                 place(layout.file, line),
                 column < layout.names.size() ? quote(layout.names[column]) : std::to_string(column + 1),
                 quote(cells.back()),
                 fault == RecordSplitter::Fault::unclosed_quote ? "opens a quote that is never closed"
                                                                : "has text after its closing quote");
}

Message length_fault(std::size_t cells, const FileLayout& layout, std::uint64_t line) {
  return message(
      "{} has {}, but {} ({}) has {}. Correct the row, quoting any cell that holds the delimiter; or use {} if "
      "the table starts lower down, or {} if that is not {}.{}",
      place(layout.file, line), counted(cells, "cell"), layout.has_header ? "the header" : "the first row",
      layout.file.row_name(layout.header_line), with_commas(layout.names.size()), Option{"skip", "N"},
      Option{"delimiter"}, quote({&layout.delimiter, 1}),
      cells == layout.names.size() + 1 && line == layout.header_line + 1
          ? " If each row starts with its name, as R's write.table has it, put a delimiter before the header."
          : "");
}

Message encoding_fault(std::string_view text, std::size_t bad, const Origin& file, std::uint64_t line) {
  for (std::size_t i = 0; i < bad; ++i) line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n') ? 1 : 0;
  return message(
      "{}: byte 0x{:02X} is not UTF-8 text. Save the table or workbook as CSV in UTF-8, or name its encoding, such as "
      "{} or {}.",
      place(file, line), int{static_cast<unsigned char>(text[bad])}, Option{"encoding", "windows-1252"},
      Option{"encoding", "utf-16"});
}

// U+FFFD takes the place of each byte that is NUL or not UTF-8.
std::string with_replacements(std::string_view text) {
  std::string valid;
  for (std::size_t bad = 0; (bad = first_invalid_byte(text)) != std::string_view::npos; text.remove_prefix(bad + 1))
    valid.append(text.substr(0, bad)).append("\uFFFD");
  return valid.append(text);
}

// Splits records. Where the layout keeps bad rows, it gives what it can of their cells, as valid text.
class RowSplitter {
 public:
  explicit RowSplitter(const FileLayout& layout) : layout_(layout), splitter_(layout.delimiter) {}

  // Returns what is wrong with the record's bytes or quotes.
  std::optional<Message> split(std::string_view record, std::uint64_t line) {
    std::optional<Message> fault;
    const std::size_t bad = layout_.keeps_bad_rows ? first_invalid_byte(record) : std::string_view::npos;
    if (bad != std::string_view::npos) {
      fault = encoding_fault(record, bad, layout_.file, line);
      replaced_ = with_replacements(record);
      record = replaced_;
    }
    bytes_ = record.size();
    const RecordSplitter::Fault found = splitter_.split(record);
    is_salvaged_ = found != RecordSplitter::Fault::none;
    if (!is_salvaged_) return fault;
    fault = split_fault(found, splitter_.cells(), layout_, line);
    auto salvaged = layout_.keeps_bad_rows ? salvage_cells(record, layout_.delimiter) : std::nullopt;
    if (!salvaged) throw Failure(Fault::data, *fault);
    salvaged_ = std::move(*salvaged);
    salvaged_views_.assign(salvaged_.begin(), salvaged_.end());
    return fault;
  }

  const std::vector<std::string_view>& cells() const { return is_salvaged_ ? salvaged_views_ : splitter_.cells(); }
  std::size_t bytes() const { return bytes_; }  // the cells have no more than this together

 private:
  const FileLayout& layout_;
  RecordSplitter splitter_;
  std::string replaced_;
  std::size_t bytes_ = 0;
  bool is_salvaged_ = false;
  std::vector<std::string> salvaged_;
  std::vector<std::string_view> salvaged_views_;
};

}  // namespace

void require_utf8(std::string_view text, const Origin& file, std::uint64_t first_line) {
  const std::size_t bad = first_invalid_byte(text);
  if (bad == std::string_view::npos) return;
  throw Failure(Fault::data, encoding_fault(text, bad, file, first_line));
}

std::string_view ColumnView::text(std::size_t index) const {
  if (codes && codes[index] == missing_code) return {};
  return trimmed(texts[codes ? static_cast<std::size_t>(codes[index]) : index]);
}

void Cells::view(const Origin& origin, std::span<const ColumnView> columns, std::size_t first_index, std::size_t rows,
                 std::uint64_t first_line) {
  origin_ = &origin;
  is_typed_ = true;
  views_ = columns;
  first_index_ = first_index;
  rows_ = rows;
  first_line_ = first_line;
  line_offsets_.clear();
}

std::string_view Cells::typed_cell(std::size_t row, std::size_t column) const {
  const ColumnView& own = views_[column];
  const std::size_t index = index_in_view(row);
  if (own.numbers && std::isnan(own.number(index))) return {};
  shown_ = own.numbers ? number_text(own.number(index)) : std::string(own.text(index));
  if (!own.labels) return shown_;
  const auto label = own.labels->level_of_code.find(shown_);
  return label == own.labels->level_of_code.end() ? shown_ : label->second;
}

std::string_view Cells::clean(std::string_view raw_cell) const {
  if (!in_place_) return raw_cell;
  const std::string_view cell = trimmed(raw_cell);
  return raw_cell.starts_with('"') ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

bool Cells::is_blank(std::size_t row) const {
  for (std::size_t column = 0; column < width_; ++column) {
    if (!cell(row, column).empty()) return false;
  }
  return !is_typed_;
}

bool Cells::is_bad(std::size_t row) const {
  return std::ranges::binary_search(bad_rows_, row, {}, &std::pair<std::size_t, Message>::first);
}

kernels::CellColumn Cells::column(std::size_t column, std::size_t first_row, std::size_t rows) const {
  // Only a guess at what is quickest: cells that it does not suit are read one by one.
  const std::string_view first = raw(first_row, column);
  const bool wrapped = in_place_ && (first.starts_with('"') || first.starts_with(' ') || first.ends_with('\r'));
  return {text_, &starts_[first_row * width_ + column], width_, rows, wrapped};
}

bool Cells::is_regular_grid(const kernels::Separators& found, const Options& options) const {
  if (!found.plain || found.count != rows_ * width_) return false;
  for (std::size_t row = 0; row < rows_; ++row) {
    if (text_[starts_[(row + 1) * width_] - 1] != '\n') return false;
    const char first = text_[starts_[row * width_]];
    const bool surely_filled = (first >= '0' && first <= '9') || first == '-';
    if (!surely_filled && !options.keep_blank_rows && is_blank(row)) return false;
  }
  return true;
}

void Cells::split(const Chunk& chunk, const FileLayout& layout, const Options& options) {
  const std::string_view text = chunk.text.view();
  const kernels::Separators found = kernels::find_separators(text, layout.delimiter, starts_);
  const bool is_text = found.ascii || first_invalid_byte(text) == std::string_view::npos;
  if (!is_text && !layout.keeps_bad_rows) require_utf8(text, layout.file, chunk.first_line);
  origin_ = &layout.file;
  text_ = text.data();
  rows_ = found.lines;
  width_ = layout.names.size();
  first_line_ = chunk.first_line;
  in_place_ = true;
  line_offsets_.clear();
  bad_rows_.clear();
  if (!is_text || !options.allow_fast_path || !is_regular_grid(found, options))
    split_each_record(text, layout, options);
}

void Cells::keep_rows(std::span<const char> keep) {
  std::vector<std::uint32_t> offsets;
  for (std::size_t row = 0; row < rows_; ++row) {
    if (keep[row] != 0) offsets.push_back(line(row) - first_line_);
  }
  if (!is_typed_) keep_text(keep);
  rows_ = offsets.size();
  line_offsets_ = std::move(offsets);
}

void Cells::keep_text(std::span<const char> keep) {
  std::size_t kept = 0;
  // Where the text is already in that buffer, a row only ever moves towards its start.
  const std::size_t bytes = starts_[rows_ * width_];
  rewritten_.truncate(0);
  char* const out = rewritten_.room(bytes).data();
  for (std::size_t row = 0; row < rows_; ++row) {
    if (keep[row] == 0) continue;
    const std::uint32_t begin = starts_[row * width_];
    const std::uint32_t length = starts_[(row + 1) * width_] - begin;
    const std::uint32_t shift = begin - rewritten_.size();
    std::memmove(out + rewritten_.size(), text_ + begin, length);
    rewritten_.grow(length);
    for (std::size_t column = 0; column < width_; ++column)
      starts_[kept * width_ + column] = starts_[row * width_ + column] - shift;
    ++kept;
  }
  text_ = out;
  starts_[kept * width_] = rewritten_.size();
}

void Cells::split_each_record(std::string_view text, const FileLayout& layout, const Options& options) {
  in_place_ = false;
  rewritten_.truncate(0);
  starts_.assign(1, 0);
  RowSplitter splitter(layout);
  for (std::uint64_t line = first_line_, next_line = line; !text.empty(); line = next_line) {
    std::optional<Record> record = pop_record(text, layout.delimiter);
    if (!record) record = Record{std::exchange(text, {})};
    next_line += record->lines;
    std::optional<Message> fault = splitter.split(record->text, line);
    const std::vector<std::string_view>& cells = splitter.cells();
    if (!fault && std::ranges::all_of(cells, is_empty)) {
      if (!options.keep_blank_rows || (cells.size() == 1 && width_ > 1)) continue;
    } else if (!fault && (cells.size() < width_ || !std::all_of(cells.begin() + width_, cells.end(), is_empty))) {
      fault = length_fault(cells.size(), layout, line);
    }
    if (fault) {
      if (!layout.keeps_bad_rows) throw Failure(Fault::data, *fault);
      if (!options.keep_blank_rows) continue;
      bad_rows_.emplace_back(line_offsets_.size(), std::move(*fault));
    }
    char* out = rewritten_.room(splitter.bytes() + width_).data();
    for (std::size_t column = 0; column < width_; ++column) {
      const std::size_t length = column < cells.size() ? cells[column].copy(out, cells[column].size()) : 0;
      out[length] = '\n';
      out += length + 1;
      rewritten_.grow(length + 1);
      starts_.push_back(rewritten_.size());
    }
    line_offsets_.push_back(line - first_line_);
  }
  text_ = rewritten_.view().data();
  rows_ = line_offsets_.size();
}

}  // namespace bayeslogit
