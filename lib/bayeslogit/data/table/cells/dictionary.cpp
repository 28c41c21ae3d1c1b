#include "bayeslogit/data/table/cells/dictionary.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <utility>

namespace bayeslogit {
namespace {

// The same bytes mean another thing once the splitter has unquoted them, so the top bit of a length says which.
constexpr std::uint32_t unquoted_mark = 1U << 31;
constexpr std::uint32_t length_of_number = unquoted_mark - 1;

}  // namespace

template <class Level>
inline std::int32_t Dictionary::find(std::uint64_t key, std::uint32_t length, std::string_view long_cell,
                                     const Cells& cells, std::size_t row, const Level& level) {
  const auto matches = [&](const Slot& slot) {
    return slot.key == key && slot.length == length && (long_cell.empty() || entries_[slot.entry].raw == long_cell);
  };
  std::size_t at = home(key);
  while (slots_[at].entry >= 0 && !matches(slots_[at])) at = (at + 1) & (slots_.size() - 1);
  if (slots_[at].entry >= 0) return slots_[at].entry;

  const auto entry = static_cast<std::int32_t>(entries_.size());
  slots_[at] = {key, entry, length};
  entries_.push_back({std::string(long_cell), level(), cells.line(row)});
  bytes_ += long_cell.size();
  if (entries_.size() * (entries_.size() < 2048 ? 8 : 3) > slots_.size()) rehash();
  return entry;
}

void Dictionary::encode(const Cells& cells, const CellSpan& span, const NumberReader& reader, std::int32_t* out) {
  if (cells.typed(span.column)) return encode_typed(cells, span, reader, out);
  const auto [column, first_row, rows] = span;
  const std::uint32_t mark = cells.in_place() ? 0 : unquoted_mark;
  for (std::size_t n = 0; n < rows; ++n) {
    const std::string_view raw = cells.raw(first_row + n, column);
    const bool is_short = raw.size() < sizeof(std::uint64_t);
    std::uint64_t key = 0;
    if (is_short) {
      std::memcpy(&key, raw.data(), sizeof key);
      key &= (std::uint64_t{1} << 8 * raw.size()) - 1;
    } else {
      key = std::hash<std::string_view>()(raw);
    }
    out[n] = find(key, raw.size() | mark, is_short ? std::string_view() : raw, cells, first_row + n,
                  [&] { return reader.level(cells.clean(raw)); });
  }
}

void Dictionary::encode_typed(const Cells& cells, const CellSpan& span, const NumberReader& reader, std::int32_t* out) {
  const ColumnView& view = *cells.typed(span.column);
  if (view.codes) entry_of_code_.resize(view.texts.size() + 1, -1);
  for (std::size_t n = 0, row = span.first_row; n < span.rows; ++n, ++row) {
    const std::size_t at = cells.index_in_view(row);
    if (view.numbers) {
      const double x = view.number(at);
      out[n] = find(std::bit_cast<std::uint64_t>(x), length_of_number, {}, cells, row, [&] { return reader.level(x); });
    } else if (view.codes) {
      std::int32_t& entry = entry_of_code_.at(view.codes[at] + 1);
      if (entry < 0) {
        entry = static_cast<std::int32_t>(entries_.size());
        entries_.push_back({{}, reader.level(view.text(at)), cells.line(row)});
      }
      out[n] = entry;
    } else {
      const std::string_view text = view.texts[at];
      out[n] = find(std::hash<std::string_view>()(text), text.size() | unquoted_mark, text, cells, row,
                    [&] { return reader.level(view.text(at)); });
    }
  }
}

void Dictionary::rehash() {
  --shift_;
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.entry < 0) continue;
    std::size_t at = home(slot.key);
    while (slots_[at].entry >= 0) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

}  // namespace bayeslogit
