#include "bayeslogit/data/table/exports/totals_row.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include "bayeslogit/inference/rows/row_block.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

bool is_totals_label(std::string_view cell) {
  static const std::set<std::string_view> words{
      "total",          "totals",    "grandtotal", "sum",      "all",        "overall", "gesamt",
      "gesamtergebnis", "insgesamt", "summe",      "totaal",   "eindtotaal", "totale",  "totalt",
      "totaux",         "suma",      "razem",      "yhteensä", "toplam",     "итого",   "итог",
      "всего",          "合计",      "总计",       "合計",     "総計",       "計",      "합계"};
  if (cell.size() > 60) return false;
  const std::string folded = case_folded(cell);
  for (std::size_t begin = 0, end = 0; end != std::string::npos; begin = end + 1) {
    end = folded.find_first_of(" _-:.,()*", begin);
    if (words.contains(std::string_view(folded).substr(begin, end - begin))) return true;
  }
  return false;
}

}  // namespace

std::optional<std::string> totals_label(const Cells& cells, std::size_t row, std::size_t width) {
  for (std::size_t column = 0; column < width; ++column) {
    const std::string_view cell = cells.cell(row, column);
    if (cell.empty() || is_ascii_digit(cell.front())) continue;
    if (is_totals_label(cell) && (row == 0 || cells.cell(row - 1, column) != cell)) return std::string(cell);
  }
  return std::nullopt;
}

void TotalsFinder::Sum::add(double value) {
  const double earlier = std::exchange(last, value);
  if (std::isnan(earlier) || earlier == 0) return;
  above += earlier;
  ++parts;
}

// Fractions are shown rounded.
bool TotalsFinder::Sum::adds_up() const {
  return std::abs(above - last) <= (above == std::floor(above) ? 0 : 1e-3 * std::abs(above));
}

void TotalsFinder::add(const Chunk& chunk, const FileLayout& layout) {
  cells_.split(chunk, layout, {});
  if (cells_.rows() == 0) return;
  std::array<double, block_rows> values;
  for (std::size_t first = 0; first < cells_.rows(); first += block_rows) {
    const std::size_t rows = std::min(block_rows, cells_.rows() - first);
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      Profile unused;
      columns_[c].reader.read(cells_, {columns_[c].position, first, rows}, unused, values.data());
      for (const double value : std::span(values).first(rows)) sums_[c].add(value);
    }
  }
  const std::size_t last = cells_.rows() - 1;
  const std::optional<std::string> label = totals_label(cells_, last, layout.names.size());
  labelled_ = label ? std::optional(TotalsRow{cells_.line(last), *label}) : std::nullopt;
}

std::optional<TotalsRow> TotalsFinder::last_row() const {
  std::optional<TotalsRow> row = labelled_;
  if (!row) return row;
  bool has_large_count = false;
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    const Sum& sum = sums_[c];
    const bool is_share = sum.last > 0 && sum.last < 1;  // of events, and so no count
    if (!columns_[c].holds_counts || std::isnan(sum.last) || is_share || sum.adds_up()) continue;
    row->adds_up = false;
    has_large_count = has_large_count || (sum.parts > 1 && sum.last > 0.8 * sum.above);
  }
  const auto is_telling = [](const Sum& sum) { return sum.parts > 1 && sum.last != 0 && sum.adds_up(); };
  return has_large_count || std::ranges::any_of(sums_, is_telling) ? row : std::nullopt;
}

std::optional<TotalsRow> find_totals_row(TableFile& file, std::vector<SummedColumn> columns) {
  TotalsFinder finder(std::move(columns));
  for (Chunk chunk; file.next(chunk);) finder.add(chunk, file.layout());
  return finder.last_row();
}

bool may_end_in_totals(const Chunk& chunk, char delimiter) {
  const std::string separators{delimiter, '"'};
  std::string_view text = chunk.text.view();
  text = text.substr(0, text.find_last_not_of(separators + " \t\r\n") + 1);
  for (text.remove_prefix(text.find_last_of("\r\n") + 1); !text.empty();) {
    const std::string_view cell = text.substr(0, text.find_first_of(separators));
    if (!cell.empty() && !is_ascii_digit(cell.front()) && is_totals_label(trimmed(cell))) return true;
    text.remove_prefix(std::min(cell.size() + 1, text.size()));
  }
  return false;
}

}  // namespace bayeslogit
