#include "bayeslogit/data/table/loading/cell_filter.hpp"

#include <algorithm>

namespace bayeslogit {

CellFilter::CellFilter(const RowFilter& filter, std::span<const Source> sources, bool mark_is_certain)
    : filter_(filter), sources_(sources), mark_is_certain_(mark_is_certain), columns_(sources.size()) {
  for (std::size_t c = 0; c < columns_.size(); ++c) columns_[c].holds_text = filter.columns[c].needs_spelling;
}

// A column is read as numbers, which is quicker, until it shows text or dates.
Operand CellFilter::read(std::size_t c, const Cells& cells, std::size_t first_row, std::size_t rows,
                         FilterTally& tally) {
  Column& column = columns_[c];
  const auto& [index, reader] = sources_[c];
  if (cells.typed(index) && !cells.typed(index)->numbers) column.holds_text = true;
  Profile profile;
  if (!column.holds_text) {
    reader.read(cells, {index, first_row, rows}, profile, column.numbers.data());
    column.holds_text = profile.has_unread() || profile.seen(Reading::date);
  }
  if (column.holds_text) {
    if (column.dictionary.is_bloated()) column = {.holds_text = true};
    column.dictionary.encode(cells, {index, first_row, rows}, reader, column.codes.data());
    for (const Dictionary::Entry& entry : std::span(column.dictionary.entries()).subspan(column.values.size() - 1)) {
      column.values.push_back(cell_value(entry.level, reader, cells.origin(), entry.first_line, profile));
      tally.meet(filter_, c, entry.level);
    }
  }
  if (!mark_is_certain_) require_unambiguous(profile, filter_.columns[c].name);
  tally.profiles[c] += profile;
  return column.holds_text ? Operand{nullptr, column.codes.data(), column.values.data()}
                           : Operand{column.numbers.data()};
}

FilterTally CellFilter::apply(Cells& cells) {
  FilterTally tally;
  tally.profiles.resize(columns_.size());
  std::vector<char> keep;
  std::vector<Operand> operands(columns_.size());
  for (std::size_t first = 0; first < cells.rows(); first += block_rows) {
    const std::size_t rows = std::min(block_rows, cells.rows() - first);
    for (std::size_t c = 0; c < operands.size(); ++c) operands[c] = read(c, cells, first, rows, tally);
    tally.judge(
        filter_, operands, rows, [&](std::size_t n) { return cells.place_of(first + n); }, keep);
  }
  if (tally.excluded > 0) cells.keep_rows(keep);
  return tally;
}

}  // namespace bayeslogit
