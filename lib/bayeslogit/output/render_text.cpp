#include <algorithm>

#include "bayeslogit/output/render.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// Pads the intervals so that their "to"s stand in one column.
void align_intervals(std::vector<std::string>& cells) {
  const auto lead = [](const std::string& cell) { return std::min(cell.find(' '), cell.size()); };
  std::size_t widest = 0;
  for (const std::string& cell : cells) widest = std::max(widest, lead(cell));
  for (std::string& cell : cells) cell.insert(0, widest - lead(cell), ' ');
}

// The title and the cells, padded to one width.
std::vector<std::string> padded_cells(const ShownColumn& column, std::size_t name_width) {
  std::vector<std::string> cells = column.cells;
  if (column.holds == Holds::upper) align_intervals(cells);
  for (std::size_t row = 1; column.holds == Holds::heading && row < cells.size(); ++row) {
    if (column.cells[row] == column.cells[row - 1]) cells[row].clear();
  }
  cells.insert(cells.begin(), column.title);
  std::size_t widest = 0;
  for (std::string& cell : cells) {
    if (column.holds == Holds::heading) cell = shortened(cell, std::max(name_width, least_heading_width));
    if (column.holds == Holds::name) cell = shortened(cell, name_width);
    widest = std::max(widest, display_width(cell));
  }
  const bool is_left = column.holds < Holds::count || column.holds == Holds::upper;
  for (std::string& cell : cells) cell.insert(is_left ? cell.size() : 0, widest - display_width(cell), ' ');
  return cells;
}

}  // namespace

std::vector<ShownColumn> shown_columns(const ResultTable& table) {
  std::vector<ShownColumn> shown;
  bool is_shown = false;
  for (const ResultColumn& column : table.columns) {
    const ResultField& field = column.field;
    if (!field.is_attached()) is_shown = field.title.has_value();
    if (!is_shown) continue;
    if (!field.is_attached()) shown.push_back({*field.title, field.holds, std::vector<std::string>(table.rows())});
    shown.back().holds = field.holds;
    if (field.holds == Holds::error) shown.back().title += " (se)";
    for (std::size_t row = 0; row < table.rows(); ++row) {
      const std::string text = column.text(row);
      if (text.empty()) continue;
      std::string& cell = shown.back().cells[row];
      if (field.holds == Holds::upper) {
        cell.insert(cell.size() - (cell.ends_with(')') ? 1 : 0), " to " + text);
      } else {
        cell += field.is_attached() ? " (" + text + ")" : text;
      }
    }
  }
  return shown;
}

std::string table_text(const ResultTable& table) {
  return table_text([&](std::size_t) { return table; });
}

std::string table_text(const std::function<ResultTable(std::size_t width)>& make) {
  constexpr std::size_t line_width = 110;
  constexpr std::size_t least_width = 16;
  for (std::size_t width = 64;; width -= 4) {
    const ResultTable table = make(width);
    std::vector<std::string> lines(table.rows() + 1);
    for (std::size_t c = 0; const ShownColumn& column : shown_columns(table)) {
      const std::vector<std::string> cells = padded_cells(column, width);
      for (std::size_t row = 0; row < lines.size(); ++row) lines[row] += (c < 2 ? "  " : "   ") + cells[row];
      ++c;
    }
    if (width > least_width && display_width(lines.front()) > line_width) continue;
    for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
    return joined(lines, "\n");
  }
}

}  // namespace bayeslogit
