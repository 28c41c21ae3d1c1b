#include "bayeslogit/output/html/table.hpp"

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

View table_view(const ResultTable& table) {
  const std::vector<ShownColumn> columns = shown_columns(table);
  std::vector<View> headings;
  headings.reserve(columns.size());
  for (const ShownColumn& column : columns)
    headings.push_back({{"text", column.title}, {"is_number", column.holds >= Holds::count}});
  std::vector<View> lines;
  for (std::size_t r = 0; r < table.rows(); ++r) {
    std::vector<View> cells;
    for (const auto& [title, holds, texts] : columns) {
      const char* style = holds >= Holds::upper ? "n range" : holds >= Holds::count ? "n" : "words";
      cells.push_back({{"text", holds >= Holds::count ? typeset(trimmed(texts[r])) : texts[r]},
                       {"style", cells.empty() ? "" : style}});
    }
    const std::vector<std::string>& names = columns.front().cells;
    lines.push_back({{"cells", std::move(cells)}, {"repeated", r > 0 && names[r] == names[r - 1]}});
  }
  return {{"headings", std::move(headings)}, {"rows", std::move(lines)}};
}

std::string rounded_csv(const ResultTable& table) {
  ResultTable rounded;
  std::optional<std::string> title;
  for (const ResultColumn& column : table.columns) {
    const ResultField& field = column.field;
    if (!field.is_attached()) title = field.title;
    if (!title) continue;
    if (field.holds == Holds::upper) rounded.columns.back().field.key += " from";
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
