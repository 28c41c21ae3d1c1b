#include "bayeslogit/data/table/csv/table_file.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "bayeslogit/data/table/csv/layout_advice.hpp"
#include "bayeslogit/data/table/csv/opening.hpp"
#include "bayeslogit/data/table/csv/record.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/name_index.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/parallel/block_store.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// UTF-16 and UTF-32 start with a byte order mark, or have NUL beside each ASCII character.
bool has_wide_characters(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
         text.substr(0, 2).find('\0') != std::string_view::npos;
}

bool holds_any(const std::vector<std::string>& cells, const std::vector<std::string>& names) {
  if (names.empty()) return false;
  NameIndex index(cells);
  return std::ranges::any_of(names, [&](const std::string& name) { return index.find(name).has_value(); });
}

bool has_seen_enough(const Opening& opening, std::size_t bytes, const ExpectedColumns& expected) {
  if (opening.rows.empty()) return false;
  const Opening::Row& top = opening.rows[opening.titles];
  if (expected.streaming && (expected.headerless || top.filled() > 1 || holds_any(top.cells, expected.names)))
    return true;
  return opening.rows.size() >= opening_rows || bytes > (std::size_t{1} << 18);
}

// Where there is no header, a row of the table's width with one filled cell is data with missing values, and no title.
void keep_sparse_rows(Opening& opening) {
  while (opening.titles > 0 && opening.rows[opening.titles - 1].cells.size() == opening.width) --opening.titles;
}

// R's write.table starts each row with its name, and gives those no cell in the header. Unquoted decimal commas also
// lengthen each row, so the names must look like R's: all different, and quoted, or words, or rising whole numbers.
bool has_row_names(const Opening& opening, std::string_view text) {
  const std::size_t header_cells = opening.rows[opening.titles].cells.size();
  const auto rows = std::span(opening.rows).subspan(opening.titles + 1);
  std::unordered_set<std::string_view> names;
  double last_number = 0;
  for (const Opening::Row& row : rows) {
    const std::string& name = row.cells.front();
    if (row.cells.size() != header_cells + 1 || name.empty() || !names.insert(name).second) return false;
    if (text[row.begin] == '"') continue;
    const Number number = read_number(name, '.');
    const bool rises =
        std::ranges::all_of(name, is_ascii_digit) && number.value > std::exchange(last_number, number.value);
    if (rows.size() < 3 || (number && !rises)) return false;
  }
  return std::ranges::any_of(rows, [](const Opening::Row& row) { return !row.cells.back().empty(); });
}

// Without the empty cells at its end, unless rows below have something there.
std::vector<std::string> top_row(const Opening& opening) {
  std::vector<std::string> cells = opening.rows[opening.titles].cells;
  const auto is_filled = [&](const Opening::Row& row) {
    return row.cells.size() >= cells.size() && !row.cells[cells.size() - 1].empty();
  };
  while (std::none_of(opening.rows.begin() + opening.titles, opening.rows.end(), is_filled)) cells.pop_back();
  std::ranges::transform(cells, cells.begin(), level_text);
  return cells;
}

// A column that is used may share its name only with copies of itself, such as a join of two tables leaves.
void require_copies(const Cells& cells, const FileLayout& layout,
                    std::span<const std::pair<std::size_t, std::size_t>> repeats) {
  for (std::size_t row = 0; !repeats.empty() && row < cells.rows(); ++row) {
    for (const auto& [first, later] : repeats) {
      if (cells.cell(row, first) == cells.cell(row, later) || cells.is_bad(row)) continue;
      fail(Fault::data,
           "{}: columns {} and {} are both named {}, and they differ on {}. Rename one, leave both out of the "
           "model, or use {} if the names stand on a later line.",
           place(layout.file, layout.header_line), first + 1, later + 1, quote(layout.names[first]),
           layout.file.row_name(cells.line(row)), Option{"skip", "N"});
    }
  }
}

}  // namespace

TableFile::TableFile(std::shared_ptr<Input> input, const ReadOptions& options, const ExpectedColumns& expected)
    : input_(std::move(input)),
      options_(options),
      expected_(expected),
      chunks_(input_->bytes(options), input_->name(), expected.streaming),
      chunk_bytes_(options.chunk_bytes) {
  layout_.file = input_->origin();
  layout_.decimal_mark = options.decimal;
  while (byte_order_mark.starts_with(chunks_.ahead()) && chunks_.look_further()) {
  }
  if (chunks_.ahead().starts_with(byte_order_mark)) chunks_.skip(byte_order_mark.size(), 0);
  if (chunks_.ahead().starts_with("{\"format\": \"bayeslogit-model\"")) {
    fail(Fault::usage, "{} is a model, not a table. Name a model with {}.", printable(layout_.file.name),
         Option{"model"});
  }
  skip_lines(options.skip);
  find_table();
}

ColumnSource::Selected TableFile::select(std::size_t position, const Use&) {
  if (!layout_.repeats.empty()) selected_.emplace(layout_.names[position], position);
  return {position};
}

void TableFile::scan(const Scan& how, const Context& context) {
  std::vector<std::pair<Chunk, Cells>> slots(static_cast<std::size_t>(how.threads) * how.slots_each);
  std::vector<std::pair<std::size_t, std::size_t>> repeats;
  for (const std::size_t later : layout_.repeats) {
    if (const auto first = selected_.find(layout_.names[later]); first != selected_.end())
      repeats.emplace_back(first->second, later);
  }
  const auto take = [&](int slot) {
    if (!next(slots[slot].first)) return false;
    if (on_chunk) on_chunk(slots[slot].first, slot);
    return true;
  };
  const auto work = [&](int slot) {
    if (slot == 0 && !expected_.streaming) context.report(how.stage, input_->position(), input_->size());
    auto& [chunk, cells] = slots[slot];
    cells.split(chunk, layout_, {.keep_blank_rows = how.keeps_blank_rows});
    require_copies(cells, layout_, repeats);
    how.work(cells, slot);
  };
  // Another worker may be waiting on a silent pipe, and would keep a failure from being told.
  const auto or_abandon = [&](const auto& step, int slot) {
    try {
      step(slot);
    } catch (...) {
      input_->abandon();
      throw;
    }
  };
  run_in_order(how.threads, {.take = take,
                             .work = [&](int slot) { or_abandon(work, slot); },
                             .commit = [&](int slot) { or_abandon(how.commit, slot); },
                             .slots_each = how.slots_each});
}

bool TableFile::next(Chunk& chunk) {
  if (peeked_.empty()) return chunks_.next(chunk, layout_.delimiter, chunk_bytes_);
  chunk = std::move(peeked_.front());
  peeked_.pop_front();
  return true;
}

const Chunk* TableFile::peek() {
  constexpr std::size_t most_bytes = std::size_t{64} << 20;
  Chunk chunk;
  if (peeked_bytes_ > most_bytes || !chunks_.next(chunk, layout_.delimiter, chunk_bytes_)) return nullptr;
  peeked_bytes_ += chunk.text.size();
  return &peeked_.emplace_back(chunk.compact_copy());
}

void TableFile::keep_to(RecordRange range) {
  if (range.begin == 0) range = {body().begin, body().first_line, range.end};
  chunks_ = ChunkReader(input_->bytes(range.begin, range.end), input_->name(), false, range.first_line);
}

void TableFile::skip_lines(std::size_t count) {
  while (count > 0) {
    const std::string_view text = chunks_.ahead();
    const std::size_t end = text.find_first_of("\r\n");
    const bool undecided = end == std::string_view::npos || text.substr(end) == "\r";
    if (undecided && chunks_.look_further()) continue;
    if (end == std::string_view::npos) return;
    chunks_.skip(end + (chunks_.ahead().substr(end, 2) == "\r\n" ? 2 : 1), 1);
    --count;
  }
}

void TableFile::skip_records(std::size_t count) {
  while (count > 0) {
    std::string_view rest = chunks_.ahead();
    const std::optional<Record> record = pop_record(rest, layout_.delimiter);
    const std::size_t bytes = chunks_.ahead().size() - rest.size();
    const bool undecided = !record || (rest.empty() && chunks_.ahead().ends_with('\r'));
    if (undecided && chunks_.look_further()) continue;
    if (!record) return;
    chunks_.skip(bytes, record->lines);
    --count;
  }
}

void TableFile::sample_ahead() {
  Opening opening;
  do {
    opening = read_opening(chunks_.ahead(), layout_.delimiter);
  } while (!expected_.streaming && !has_seen_enough(opening, chunks_.ahead().size(), expected_) &&
           chunks_.look_further());
  take_sample(chunks_.ahead().substr(0, opening.rows.empty() ? 0 : opening.rows.back().end), chunks_.line());
}

void TableFile::find_table() {
  Opening opening;
  do {
    const std::string_view text = chunks_.ahead();
    if (!options_.keeps_bad_rows || has_wide_characters(text))
      require_utf8(text.substr(0, text.find_last_of(std::string_view("\r\n\0", 3)) + 1), layout_.file, chunks_.line());
    opening = read_opening(text, options_.delimiter);
    // Decimal commas make a lone column look like two, below a title.
    const bool lone_column = !options_.delimiter && opening.delimiter == ',' && opening.titles == 1 &&
                             opening.width == 2 && holds_any(opening.rows[0].cells, expected_.names) &&
                             !holds_any(opening.rows[1].cells, expected_.names);
    if (lone_column) opening = read_opening(text, ';');
  } while (!has_seen_enough(opening, chunks_.ahead().size(), expected_) && chunks_.look_further());
  layout_.delimiter = opening.delimiter;
  const bool expects_header = options_.header.value_or(!expected_.headerless);
  if (!expects_header) keep_sparse_rows(opening);
  if (opening.rows.empty()) {
    if (chunks_.ahead().find('"') == std::string_view::npos) return;
    fail(Fault::data, "{}: a quote in the first row is never closed.", printable(layout_.file.name));
  }

  const Opening::Row& top = opening.rows[opening.titles];
  if (trimmed(chunks_.ahead().substr(top.begin, top.end - top.begin)).size() > most_record_bytes) {
    fail(Fault::data, "{}: the first row is longer than the limit of 16 MiB.", printable(layout_.file.name));
  }
  if (top.cells.size() > most_columns + 1 || top.filled() > most_columns) {
    fail(Fault::data, "{} has more than the limit of 100,000 columns.", printable(layout_.file.name));
  }
  if (opening.titles > 0) {
    const auto& cells = opening.rows.front().cells;
    layout_.notes.push_back(
        fmt::format("{}: skipped {} above the table, starting with {}.", printable(layout_.file.name),
                    counted(opening.titles, layout_.file.unit == Origin::Unit::line ? "line" : "row"),
                    quote(*std::ranges::max_element(cells))));
  }
  const bool adds_name = expects_header && options_.skip_rows == 0 && has_row_names(opening, chunks_.ahead());
  if (adds_name) {
    opening.rows[opening.titles].cells.emplace(top.cells.begin());
    layout_.notes.push_back(
        fmt::format("{}: the header is one cell short, so the first column is taken to hold row names.",
                    printable(layout_.file.name)));
  }
  layout_.names = top_row(opening);
  layout_.header_line = chunks_.line() + top.lines_before;
  layout_.has_header = options_.header.value_or(true);
  const std::string_view text = chunks_.ahead();
  const std::size_t end = opening.rows.back().end;
  const std::string_view top_text = text.substr(top.begin, top.end - top.begin);
  layout_.keeps_bad_rows = options_.keeps_bad_rows && !expects_header;
  take_sample(std::string(adds_name ? 1 : 0, layout_.delimiter).append(top_text),
              layout_.header_line);  // reports its faults
  layout_.keeps_bad_rows = options_.keeps_bad_rows;
  if (options_.skip_rows == 0) take_sample(text.substr(top.end, end - top.end), layout_.header_line + top.lines);
  layout_.has_header = adds_name || first_row_is_header();
  if (layout_.has_header) require_utf8(top_text, layout_.file, layout_.header_line);
  if (!layout_.has_header && options_.skip_rows == 0)
    take_sample(text.substr(top.begin, end - top.begin), layout_.header_line);
  resolve_names();

  // A chunk should hold whole blocks of rows, enough of them to be worth a read, and otherwise fit the cache.
  const std::size_t record_bytes = (end - top.begin) / (opening.rows.size() - opening.titles);
  const std::size_t block_bytes = std::max<std::size_t>(record_bytes * block_rows * 15 / 16, 1);
  if (chunk_bytes_ == 0) chunk_bytes_ = std::min<std::size_t>((200'000 / block_bytes + 1) * block_bytes, 1 << 22);
  chunks_.skip(layout_.has_header ? top.end : top.begin, top.lines_before + (layout_.has_header ? top.lines : 0));
  if (options_.skip_rows > 0) {
    skip_records(options_.skip_rows);
    sample_ahead();
  }
  const MissingTokens missing(options_.missing_tokens);
  if (options_.skip_rows == 0) layout_.lower_header = find_lower_header(sample_, layout_, missing);
  const std::size_t described = count_description_rows(sample_text_, sample_, layout_, missing);
  if (described > 0) layout_.description_rows = options_.skip_rows + described;
}

void TableFile::take_sample(std::string_view text, std::uint64_t first_line) {
  sample_text_.text.truncate(0);
  sample_text_.text.append(text);
  sample_text_.first_line = first_line;
  sample_.split(sample_text_, layout_, {});
}

bool TableFile::first_row_is_header() const {
  if (options_.header) return *options_.header;
  if (holds_any(layout_.names, expected_.names)) return true;
  if (expected_.headerless) return false;
  if (options_.skip_rows > 0) return true;

  const MissingTokens missing(options_.missing_tokens);
  std::size_t like_their_columns = 0;
  bool number_over_numbers = false;
  for (std::size_t column = 0; column < layout_.names.size(); ++column) {
    const std::string& top = layout_.names[column];
    if (missing.match(top)) continue;
    std::size_t numbers = 0;
    std::size_t texts = 0;
    bool recurs = false;
    for (std::size_t row = 0; row < sample_.rows(); ++row) {
      const std::string_view cell = sample_.cell(row, column);
      if (!missing.match(cell)) ++(reads_as_number(cell) ? numbers : texts);
      recurs = recurs || cell == top;
    }
    if (numbers > texts && !reads_as_number(top)) return true;
    number_over_numbers = number_over_numbers || (numbers >= texts && reads_as_number(top));
    like_their_columns += recurs ? 1 : 0;
  }
  if (!number_over_numbers && 2 * like_their_columns <= layout_.names.size()) return true;
  fail(Fault::data,
       "{}: the first row ({}) looks like data, not names. Use {} if it is data, which names the columns V1, V2, …, or "
       "{} if it holds the names.",
       place(layout_.file, layout_.header_line), quoted_list(layout_.names, 3), Option{"header", "no"},
       Option{"header", "yes"});
}

void TableFile::resolve_names() {
  std::unordered_set<std::string> seen;
  for (std::size_t column = 0; column < layout_.names.size(); ++column) {
    std::string& name = layout_.names[column];
    if (!layout_.has_header || (name.empty() && column > 0)) name = default_name(column);
    if (!seen.insert(name).second) layout_.repeats.push_back(column);
  }
}

std::optional<char> TableFile::evident_mark() const {
  if (layout_.delimiter == ',' && expected_.decimal_mark == '.') return '.';
  std::size_t points = 0;
  std::size_t commas = 0;
  for (std::size_t column = 0; column < layout_.names.size(); ++column) {
    std::size_t only_point = 0;
    std::size_t only_comma = 0;
    std::size_t texts = 0;
    for (std::size_t row = 0; row < sample_.rows(); ++row) {
      const std::string_view cell = sample_.cell(row, column);
      const bool by_point = static_cast<bool>(read_number(cell, '.'));
      const bool by_comma = static_cast<bool>(read_number(cell, ','));
      if (by_point != by_comma) ++(by_point ? only_point : only_comma);
      if (!by_point && !by_comma && !cell.empty()) ++texts;
    }
    if (2 * texts > sample_.rows()) continue;
    points += only_point;
    commas += only_comma;
  }
  if (points + commas == 0) return std::nullopt;
  return commas > points ? ',' : '.';
}

Occurrences TableFile::doubtful_point(std::size_t column) const {
  if (layout_.delimiter == ',') return {};
  Occurrences points;
  bool has_hundreds = false;
  for (std::size_t row = 0; row < sample_.rows(); ++row) {
    const std::string_view cell = sample_.cell(row, column);
    const Number number = read_number(cell, ',');
    has_hundreds = has_hundreds || (number.form == Number::Form::plain && std::abs(number.value) >= 100);
    if (number.form == Number::Form::grouped && cell.find('.') != std::string_view::npos) {
      points += {1, layout_.file, sample_.line(row), std::string(cell)};
    }
  }
  // Semicolons come from the countries that group with points.
  return has_hundreds || (layout_.delimiter == ';' && points.count >= 10) ? points : Occurrences();
}

}  // namespace bayeslogit
