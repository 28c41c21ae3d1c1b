#include "bayeslogit/data/table/csv/layout_advice.hpp"

#include <set>
#include "bayeslogit/data/table/csv/record.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

// It has words and no number, and at most `recurring` of its cells recur below it.
bool could_describe(const Cells& sample, std::size_t row, std::size_t width, const MissingTokens& missing,
                    std::size_t recurring = 0) {
  bool has_words = false;
  for (std::size_t column = 0; column < width; ++column) {
    const std::string_view cell = sample.cell(row, column);
    if (missing.match(cell)) continue;
    std::size_t below = row + 1;
    while (below < sample.rows() && sample.cell(below, column) != cell) ++below;
    if (reads_as_number(cell) || (below < sample.rows() && recurring-- == 0)) return false;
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

std::uint64_t find_lower_header(const Cells& sample, const FileLayout& layout, const MissingTokens& missing) {
  const std::size_t width = layout.names.size();
  std::size_t most_names = width - layout.repeats.size();
  for (std::size_t column = 1; column < width; ++column)
    most_names -= layout.names[column] == default_name(column) ? 1 : 0;
  std::uint64_t line = 0;
  for (std::size_t row = 0; layout.has_header && most_names < width && row < std::min<std::size_t>(3, sample.rows());
       ++row) {
    // A column may be named after one of its values, as 'low' is.
    if (!could_describe(sample, row, width, missing, 1)) break;
    std::set<std::string_view> names;
    for (std::size_t column = 0; column < width; ++column) names.insert(sample.cell(row, column));
    names.erase("");
    if (names.size() <= most_names || !stands_out(sample, row, width, missing)) continue;
    most_names = names.size();
    line = sample.line(row);
  }
  return line;
}

void LayoutAdvice::consider(const FileLayout& layout) {
  on_rows_.reset();
  on_spaces_.reset();
  if (layout.lower_header > 0) {
    on_rows_ = message("{} seems to have a header of several rows, with the columns' names on {}. If so, use {} {}.",
                       printable(layout.file.name), layout.file.row_name(layout.lower_header), Option{"skip"},
                       layout.lower_header - 1);
  } else if (layout.description_rows > 0) {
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
