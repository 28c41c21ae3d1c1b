#include "bayeslogit/data/table/csv/layout_advice.hpp"

#include <set>
#include "bayeslogit/data/table/csv/record.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

// It has words, no number, and nothing that recurs below it.
bool could_describe(const Cells& sample, std::size_t row, std::size_t width, const MissingTokens& missing) {
  bool has_words = false;
  for (std::size_t column = 0; column < width; ++column) {
    const std::string_view cell = sample.cell(row, column);
    if (missing.match(cell)) continue;
    if (reads_as_number(cell)) return false;
    for (std::size_t below = row + 1; below < sample.rows(); ++below) {
      if (sample.cell(below, column) == cell) return false;
    }
    has_words = true;
  }
  return has_words;
}

// It has words above a column of numbers, or above two columns of few levels.
bool stands_out(const Cells& sample, std::size_t row, std::size_t width, const MissingTokens& missing) {
  std::size_t above_levels = 0;
  for (std::size_t column = 0; column < width; ++column) {
    if (missing.match(sample.cell(row, column))) continue;
    std::set<std::string_view> distinct;
    std::size_t filled = 0;
    for (std::size_t below = row + 1; below < sample.rows(); ++below) {
      if (missing.match(sample.cell(below, column))) continue;
      distinct.insert(sample.cell(below, column));
      ++filled;
    }
    if (filled < 3) continue;
    if (std::ranges::all_of(distinct, reads_as_number)) return true;
    above_levels += 5 * distinct.size() <= filled ? 1 : 0;
  }
  return above_levels > 1;
}

}  // namespace

std::size_t count_description_rows(const Chunk& text, const Cells& sample, const FileLayout& layout,
                                   const MissingTokens& missing) {
  constexpr std::size_t most = 5;
  const std::size_t width = layout.names.size();
  std::size_t rows = 0;
  while (rows < std::min(most, sample.rows()) && could_describe(sample, rows, width, missing)) ++rows;
  while (rows > 0 && !stands_out(sample, rows - 1, width, missing)) --rows;
  // Blank records count too, as they do when rows are skipped.
  std::size_t records = 0;
  std::string_view rest = text.text.view();
  for (std::uint64_t line = text.first_line; rows > 0 && line <= sample.line(rows - 1); ++records)
    line += pop_record(rest, layout.delimiter).value_or(Record()).lines;
  return records;
}

void LayoutAdvice::consider(const FileLayout& layout) {
  on_rows_.reset();
  on_spaces_.reset();
  if (layout.description_rows > 0) {
    on_rows_ =
        message("{} seems to have {} of descriptions below its header. If so, use {} {}.", printable(layout.file.name),
                counted(layout.description_rows, "row"), Option{"skip-rows"}, layout.description_rows);
  }
  if (layout.names.size() == 1 && layout.file.unit == Origin::Unit::line && layout.delimiter != ' ' &&
      layout.names.front().find(' ') != std::string::npos) {
    on_spaces_ = message("{} was read as one column. If spaces separate its columns, use {}.",
                         printable(layout.file.name), Option{"delimiter", "space"});
  }
}

void LayoutAdvice::around(Notes& notes, const std::function<void()>& work) const {
  try {
    work();
  } catch (const Failure& failure) {
    if (!on_rows_ && !on_spaces_) throw;
    fail(failure.fault(), "{}\n  {}", failure.message(), on_spaces_ ? *on_spaces_ : *on_rows_);
  }
  if (on_rows_) notes.push_back(*on_rows_);
}

}  // namespace bayeslogit
