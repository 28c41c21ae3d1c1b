#include "bayeslogit/data/table/csv/opening.hpp"

#include <algorithm>
#include <map>

#include "bayeslogit/data/table/csv/record.hpp"
#include "bayeslogit/data/table/read_options.hpp"

namespace bayeslogit {
namespace {

struct Candidate {
  Opening opening;
  double agreement = 0;  // the share of rows that have the commonest width
};

// The header of a two-column table with row names, as in ",y", is no title.
bool is_title(const Opening::Row& row, std::size_t table_width) {
  return row.filled() == 1 && table_width > 1 && (table_width > 2 || !row.cells.front().empty());
}

std::size_t count_titles(const Opening& opening) {
  const auto& rows = opening.rows;
  const auto table = std::ranges::find_if_not(rows, [&](const auto& row) { return is_title(row, opening.width); });
  return table == rows.end() ? 0 : table - rows.begin();
}

Candidate split_with(std::string_view text, char delimiter) {
  Candidate candidate{{delimiter, {}}};
  Opening& opening = candidate.opening;
  RecordSplitter splitter(delimiter);
  std::map<std::size_t, std::size_t> widths;
  std::size_t lines = 0;
  std::size_t cells = 0;
  for (std::string_view rest = text; opening.rows.size() < opening_rows && cells <= 2 * most_columns;) {
    const std::size_t begin = text.size() - rest.size();
    const std::optional<Record> record = pop_record(rest, delimiter);
    if (!record) break;
    const RecordSplitter::Fault fault = splitter.split(record->text);
    Opening::Row row{
        {splitter.cells().begin(), splitter.cells().end()}, begin, text.size() - rest.size(), lines, record->lines};
    lines += record->lines;
    if (row.filled() == 0) continue;
    cells += row.cells.size();
    if (fault == RecordSplitter::Fault::none || fault == RecordSplitter::Fault::too_many_cells)
      ++widths[row.cells.size()];
    opening.rows.push_back(std::move(row));
  }
  // Titles above a short table may outnumber its rows, so they do not vote.
  const auto first_wide = std::ranges::find_if(opening.rows, [](const auto& row) { return row.cells.size() > 1; });
  const auto lone = static_cast<std::size_t>(first_wide - opening.rows.begin());
  if (first_wide != opening.rows.end() && widths[1] <= lone) widths.erase(1);
  std::size_t most = 0;
  for (const auto& [width, count] : widths) {
    if (count < most) continue;
    most = count;
    opening.width = width;
  }
  opening.titles = count_titles(opening);
  if (opening.width > 1) candidate.agreement = static_cast<double>(most) / static_cast<double>(opening.rows.size());
  return candidate;
}

// As R's write.table has it by default: "a" "b". With any other delimiter that would be a malformed cell.
bool has_spaces_between_quotes(std::string_view text) {
  const std::optional<Record> first = pop_record(text, ' ');
  if (!first || !first->text.starts_with('"') || first->text.find("\" \"") == std::string_view::npos) return false;
  return RecordSplitter(' ').split(first->text) == RecordSplitter::Fault::none;
}

}  // namespace

std::size_t Opening::Row::filled() const {
  return std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); });
}

Opening read_opening(std::string_view text, std::optional<char> delimiter) {
  if (delimiter) return split_with(text, *delimiter).opening;
  if (has_spaces_between_quotes(text)) return split_with(text, ' ').opening;
  Candidate best = split_with(text, ',');
  for (const char other : guessed_delimiters) {
    if (other == ',' || text.find(other) == std::string_view::npos) continue;
    // A tie goes against the comma, which also stands in numbers and names.
    Candidate candidate = split_with(text, other);
    const bool wins_tie = best.opening.delimiter == ',' || candidate.opening.width > best.opening.width;
    if (candidate.agreement > best.agreement ||
        (candidate.agreement == best.agreement && best.agreement > 0 && wins_tie)) {
      best = std::move(candidate);
    }
  }
  return std::move(best.opening);
}

}  // namespace bayeslogit
