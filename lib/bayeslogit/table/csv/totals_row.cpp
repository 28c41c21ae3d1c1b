#include "bayeslogit/table/csv/totals_row.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/rows/row_block.hpp"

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

struct ColumnSum {
  double above = 0;
  std::uint64_t parts = 0;  // the rows above that are not 0
  double last = NAN;

  void add(double value) {
    const double earlier = std::exchange(last, value);
    if (std::isnan(earlier) || earlier == 0) return;
    above += earlier;
    ++parts;
  }
  // Fractions are shown rounded.
  bool adds_up() const { return std::abs(above - last) <= (above == std::floor(above) ? 0 : 1e-3 * std::abs(above)); }
  // A share of events is no count.
  bool is_share() const { return last > 0 && last < 1; }
};

}  // namespace

std::optional<std::string> totals_label(const Cells& cells, std::size_t width) {
  for (std::size_t column = 0; column < width && cells.rows() > 0; ++column) {
    const std::string_view cell = cells.cell(cells.rows() - 1, column);
    if (cell.empty() || (cell.front() >= '0' && cell.front() <= '9')) continue;
    if (is_totals_label(cell) && (cells.rows() == 1 || cells.cell(cells.rows() - 2, column) != cell))
      return std::string(cell);
  }
  return std::nullopt;
}

std::optional<TotalsRow> find_totals_row(TableFile& file, std::span<const SummedColumn> columns) {
  std::vector<ColumnSum> sums(columns.size());
  std::optional<TotalsRow> row;
  Chunk chunk;
  Cells cells;
  std::array<double, block_rows> values;
  while (file.next(chunk)) {
    cells.split(chunk, file.layout(), {});
    if (cells.rows() == 0) continue;
    for (std::size_t first = 0; first < cells.rows(); first += block_rows) {
      const std::size_t rows = std::min(block_rows, cells.rows() - first);
      for (std::size_t c = 0; c < columns.size(); ++c) {
        Profile unused;
        columns[c].reader.read(cells, {columns[c].position, first, rows}, file.layout().file, unused, values.data());
        for (const double value : std::span(values).first(rows)) sums[c].add(value);
      }
    }
    const std::optional<std::string> label = totals_label(cells, file.layout().names.size());
    row = label ? std::optional(TotalsRow{cells.line(cells.rows() - 1), *label}) : std::nullopt;
  }
  if (!row) return row;
  bool has_large_count = false;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const ColumnSum& sum = sums[c];
    if (!columns[c].holds_counts || std::isnan(sum.last) || sum.is_share() || sum.adds_up()) continue;
    row->adds_up = false;
    has_large_count = has_large_count || (sum.parts > 1 && sum.last > 0.8 * sum.above);
  }
  const auto is_telling = [](const ColumnSum& sum) { return sum.parts > 1 && sum.last != 0 && sum.adds_up(); };
  return has_large_count || std::ranges::any_of(sums, is_telling) ? row : std::nullopt;
}

}  // namespace bayeslogit
