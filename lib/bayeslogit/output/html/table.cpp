#include "bayeslogit/output/html/table.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "bayeslogit/output/number_text.hpp"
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
  for (const auto& [from, to] : spellings) boost::replace_all(text, from, to);
  return text;
}

const char* style_of(const ShownColumn& column) {
  if (column.holds < Holds::upper) return column.holds < Holds::count ? "words" : "n";
  const auto has_bracket = [](const std::string& cell) { return cell.ends_with(')'); };
  return column.holds == Holds::upper && std::ranges::any_of(column.cells, has_bracket) ? "n range long" : "n range";
}

// A column's share of a phone's width: about that of its longest word, in digits. An interval gets half as much again.
double share_of(const ShownColumn& column) {
  const auto longest_word = [](std::string_view text) {
    std::size_t longest = 0;
    for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
      end = std::min(text.find(' ', at), text.size());
      longest = std::max(longest, display_width(text.substr(at, end - at)));
    }
    return static_cast<double>(longest);
  };
  double share = std::min(0.8 * longest_word(column.title), 10.0);
  for (const std::string& cell : column.cells)
    share = std::max(share, longest_word(cell) * (column.holds == Holds::upper ? 1.5 : 1));
  return std::round(share) + 1;  // for the padding
}

}  // namespace

View table_view(const ResultTable& table, std::size_t most) {
  std::vector<ShownColumn> columns = shown_columns(table);
  std::vector<View> headings;
  std::vector<const char*> styles;
  std::string shares;
  for (ShownColumn& column : columns) {
    if (column.holds >= Holds::count) {
      for (std::string& cell : column.cells) cell = typeset(trimmed(cell));
      shares += fmt::format("--share{}: {}; ", styles.size() + 1, share_of(column));
    }
    styles.push_back(styles.empty() ? "" : style_of(column));
    headings.push_back({{"text", column.title}, {"style", styles.back()}});
  }
  std::array<std::vector<View>, 2> parts;
  const std::vector<std::string>& names = columns.front().cells;
  for (std::size_t r = 0; r < table.rows(); ++r) {
    std::vector<View> cells;
    for (const auto& [title, holds, texts] : columns) {
      const std::size_t cut = std::min(holds == Holds::upper ? texts[r].find('(') : SIZE_MAX, texts[r].size());
      cells.push_back(
          {{"text", texts[r].substr(0, cut)}, {"bracket", texts[r].substr(cut)}, {"style", styles[cells.size()]}});
    }
    parts[r < most ? 0 : 1].push_back({{"cells", cells}, {"repeated", r > 0 && r != most && names[r] == names[r - 1]}});
  }
  const auto& [first, others] = parts;
  return {{"headings", headings},
          {"is_wide", columns.size() > 3},
          {"shares", shares},
          {"rows", first},
          {"more", others.empty() ? View() : View{{"count", others.size()}, {"rows", others}}}};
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
