#include "bayeslogit/output/html/table.hpp"

#include <array>

#include "bayeslogit/data/table/csv/writer.hpp"

namespace bayeslogit::html {

namespace {

using Kind = TextTable::Kind;

// Undoes typeset(), and the commas between thousands.
std::string plain_number(std::string text) {
  constexpr std::array<std::array<std::string_view, 2>, 14> spellings{{{"−", "-"},
                                                                       {",", ""},
                                                                       {"×10", "e"},
                                                                       {"⁻", "-"},
                                                                       {"⁰", "0"},
                                                                       {"¹", "1"},
                                                                       {"²", "2"},
                                                                       {"³", "3"},
                                                                       {"⁴", "4"},
                                                                       {"⁵", "5"},
                                                                       {"⁶", "6"},
                                                                       {"⁷", "7"},
                                                                       {"⁸", "8"},
                                                                       {"⁹", "9"}}};
  if (text.starts_with("10") && text.size() > 2 && (text[2] == '\xC2' || text[2] == '\xE2')) text.insert(0, "1×");
  for (const auto& [from, to] : spellings) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos;) text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace

void TextTable::drop(std::size_t column) {
  const auto place = static_cast<std::ptrdiff_t>(column);
  columns.erase(columns.begin() + place);
  for (std::vector<std::string>& row : rows) {
    if (column < row.size()) row.erase(row.begin() + place);
  }
}

View TextTable::view() const {
  constexpr std::array styles{"", "words", "n", "n range"};
  std::vector<View> headings;
  headings.reserve(columns.size());
  for (const auto& [title, kind] : columns) headings.push_back({{"text", title}, {"is_number", kind >= Kind::number}});
  std::vector<View> lines;
  for (std::size_t r = 0; r < rows.size(); ++r) {
    const bool repeats = r > 0 && columns.front().kind == Kind::heading && rows[r].front() == rows[r - 1].front();
    std::vector<View> cells;
    for (std::size_t c = 0; c < columns.size(); ++c) {
      cells.push_back({{"text", c >= rows[r].size() ? "" : rows[r][c]},
                       {"style", styles[static_cast<std::size_t>(columns[c].kind)]}});
    }
    lines.push_back({{"cells", std::move(cells)}, {"repeated", repeats}});
  }
  return {{"headings", std::move(headings)}, {"rows", std::move(lines)}};
}

std::string TextTable::csv() const {
  std::string text;
  const auto add = [&](const std::string& cell) {
    append_text_cell(text, cell, {});
    text += ',';
  };
  for (const auto& [title, kind] : columns) {
    add(kind == Kind::range ? title + " from" : title);
    if (kind == Kind::range) add(title + " to");
  }
  text.back() = '\n';
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t c = 0; c < columns.size(); ++c) {
      std::string cell = c < row.size() ? row[c] : "";
      if (columns[c].kind >= Kind::number) cell = plain_number(cell);
      const std::size_t split = columns[c].kind == Kind::range ? cell.find(" to ") : std::string::npos;
      add(cell.substr(0, split));
      if (columns[c].kind == Kind::range) add(split == std::string::npos ? "" : cell.substr(split + 4));
    }
    text.back() = '\n';
  }
  return text;
}

}  // namespace bayeslogit::html
