#include "bayeslogit/output/html/table.hpp"

#include <array>
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/output/render.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {

namespace {

// Undoes typeset(), and drops the commas between thousands and any mark after the number.
std::string plain_number(std::string text) {
  using Spelling = std::pair<std::string_view, std::string_view>;
  static const std::vector<Spelling> spellings{{"−", "-"}, {",", ""},  {"×10", "e"}, {"⁻", "-"}, {"⁰", "0"},
                                               {"¹", "1"}, {"²", "2"}, {"³", "3"},   {"⁴", "4"}, {"⁵", "5"},
                                               {"⁶", "6"}, {"⁷", "7"}, {"⁸", "8"},   {"⁹", "9"}};
  text.erase(text.find_last_not_of(" *") + 1);
  if (text.starts_with("10") && text.size() > 2 && (text[2] == '\xC2' || text[2] == '\xE2')) text.insert(0, "1×");
  for (const auto& [from, to] : spellings) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos;) text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace

View table_view(const ResultTable& table, std::size_t most) {
  const std::vector<ShownColumn> columns = shown_columns(table);
  const auto style_of = [&](const ShownColumn& column) {
    if (column.holds < Holds::count) return &column == columns.data() ? "" : "words";
    const auto is_long = [](const std::string& cell) { return cell.ends_with(')'); };
    return column.holds == Holds::upper && std::ranges::any_of(column.cells, is_long) ? "n range long"
           : column.holds >= Holds::upper                                             ? "n range"
                                                                                      : "n";
  };
  std::vector<View> headings;
  std::vector<const char*> styles;
  for (const ShownColumn& column : columns)
    headings.push_back({{"text", column.title}, {"style", styles.emplace_back(style_of(column))}});
  std::array<std::vector<View>, 2> parts;
  for (std::size_t r = 0; r < table.rows(); ++r) {
    std::vector<View> cells;
    for (const auto& [title, holds, texts] : columns)
      cells.push_back(
          {{"text", holds >= Holds::count ? typeset(trimmed(texts[r])) : texts[r]}, {"style", styles[cells.size()]}});
    const std::vector<std::string>& names = columns.front().cells;
    parts[r < most ? 0 : 1].push_back(
        {{"cells", std::move(cells)}, {"repeated", r > 0 && r != most && names[r] == names[r - 1]}});
  }
  auto& [first, others] = parts;
  const std::string count = counted(static_cast<double>(others.size()), "more row");
  return {{"headings", std::move(headings)},
          {"is_wide", columns.size() > 3},
          {"rows", std::move(first)},
          {"more", others.empty() ? View() : View{{"count", count}, {"rows", std::move(others)}}}};
}

std::string rounded_csv(const ResultTable& table) {
  ResultTable rounded;
  std::optional<std::string> title;
  for (const ResultColumn& column : table.columns) {
    const ResultField& field = column.field;
    if (!field.is_attached()) title = field.title;
    if (!title) continue;
    if (field.holds == Holds::upper) rounded.columns.back().field.key = *title + " from";
    ResultColumn::Texts texts;
    for (std::size_t r = 0; r < table.rows(); ++r)
      texts.emplace_back(field.is_numeric() ? plain_number(column.text(r)) : column.text(r));
    const ResultField own(field.holds == Holds::upper ? *title + " to" : field.title.value_or("se"), Holds::words);
    rounded.columns.emplace_back(ResultColumn{own}).values = std::move(texts);
  }
  return csv_text(rounded, {});
}

ResultTable with_capitals(ResultTable table) {
  for (ResultColumn& column : table.columns) {
    std::optional<std::string>& title = column.field.title;
    if (title && !title->starts_with("elpd") && !column.field.is_attached()) title = capitalised(*title);
  }
  return table;
}

}  // namespace bayeslogit::html
