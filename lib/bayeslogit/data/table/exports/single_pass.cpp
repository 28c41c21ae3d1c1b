#include "bayeslogit/data/table/exports/single_pass.hpp"

#include <algorithm>
#include <utility>

#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

struct UnsettledColumn {
  NumericColumn* column;
  std::size_t position;
  NumberReader reader;
  Profile profile;
  bool may_be_ambiguous;  // its last cell was a date such as 01/01/2023, or it has been empty

  void read(const Cells& cells) {
    for (std::size_t row = 0; row < cells.rows(); ++row) {
      const std::string_view cell = cells.cell(row, position);
      if (reader.is_missing(cell)) continue;
      reader.read(cell, {}, 0, profile);
      const DateReadings date = read_date(cell);
      may_be_ambiguous = date && !date.spells_order;
    }
    column->date_order = profile.date_order();
  }

  bool needs_more(bool is_pipe) const {
    return column->date_order == DateOrder::unknown &&
           (profile.seen(Reading::undecided) || (may_be_ambiguous && !is_pipe));
  }
};

}  // namespace

void settle_date_orders(TableFile& file, std::span<const std::size_t> used, ReadOptions& reading) {
  const bool is_pipe = file.input().is_pipe();
  const ColumnRules rules(reading, file.layout());
  std::vector<UnsettledColumn> open;
  for (NumericColumn& column : reading.numeric) {
    const std::optional<std::size_t> position = find_name(file.layout().names, trimmed(column.name));
    if (column.date_order != DateOrder::unknown || !position || std::ranges::count(used, *position) == 0) continue;
    open.push_back({&column, *position, NumberReader('.', rules.at(position)), {}, column.last_date.has_value()});
  }
  Cells cells;
  while (const Chunk* const chunk = open.empty() ? nullptr : file.peek()) {
    cells.split(*chunk, file.layout(), {});
    for (UnsettledColumn& column : open) column.read(cells);
    std::erase_if(open, [&](const UnsettledColumn& column) { return !column.needs_more(is_pipe); });
    if (is_pipe && reading.keeps_bad_rows) return;
  }
}

std::optional<TotalsRow> TotalsWatch::see(const Chunk& chunk) {
  if (input_.is_pipe()) return see_in_pipe(chunk);
  constexpr std::uint64_t most_blank_bytes = 1 << 22;  // spreadsheets leave empty rows at the end
  if (!has_searched_file_ && input_.position() + most_blank_bytes >= input_.size() &&
      may_end_in_totals(chunk, layout_.delimiter)) {
    has_searched_file_ = true;
    TableFile whole(input_.reopened(), file_.options(), file_.expected());
    of_file_ = find_totals_row(whole, columns_);
  }
  return of_file_;
}

// To sum a long stream would slow it, and to keep it would take memory. There a label alone only raises a doubt.
std::optional<TotalsRow> TotalsWatch::see_in_pipe(const Chunk& chunk) {
  constexpr std::size_t most_bytes = std::size_t{8} << 20;
  piped_bytes_ += chunk.text.size();
  if (piped_bytes_ <= most_bytes) {
    unsummed_.push_back(chunk.compact_copy());
  } else {
    unsummed_.clear();
  }
  if (!may_end_in_totals(chunk, layout_.delimiter)) return std::nullopt;
  if (piped_bytes_ <= most_bytes) {
    for (; !unsummed_.empty(); unsummed_.pop_front()) finder_.add(unsummed_.front(), layout_);
    return finder_.last_row();
  }
  Cells cells;
  cells.split(chunk, layout_, {});
  if (cells.rows() == 0) return std::nullopt;
  const std::optional<std::string> label = totals_label(cells, cells.rows() - 1, layout_.names.size());
  return label ? std::optional(TotalsRow{cells.line(cells.rows() - 1), *label, false}) : std::nullopt;
}

}  // namespace bayeslogit
