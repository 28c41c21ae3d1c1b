#include "bayeslogit/data/table/dictionary.hpp"

#include <cstring>
#include <functional>
#include <utility>

#include "bayeslogit/data/table/number.hpp"

namespace bayeslogit {

void Dictionary::encode(const Cells& cells, std::size_t column, std::size_t first_row, std::size_t rows,
                        std::int32_t* out) {
  // The same bytes mean another thing once the splitter has unquoted them, so the top bit of the length says which.
  const std::uint32_t origin = cells.in_place() ? 0 : 1U << 31;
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
    const std::uint32_t length = raw.size() | origin;
    const auto matches = [&](const Slot& slot) {
      return slot.key == key && slot.length == length && (is_short || entries_[slot.entry].raw == raw);
    };
    std::size_t at = home(key);
    while (slots_[at].entry >= 0 && !matches(slots_[at])) at = (at + 1) & (slots_.size() - 1);
    out[n] = slots_[at].entry;
    if (out[n] >= 0) continue;

    out[n] = static_cast<std::int32_t>(entries_.size());
    slots_[at] = {key, out[n], length};
    entries_.push_back({std::string(raw), level_text(cells.clean(raw)), cells.line(first_row + n)});
    bytes_ += raw.size();
    if (entries_.size() * (entries_.size() < 2048 ? 8 : 3) > slots_.size()) rehash();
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
