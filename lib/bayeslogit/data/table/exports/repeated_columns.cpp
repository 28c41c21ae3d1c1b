#include "bayeslogit/data/table/exports/repeated_columns.hpp"

#include <algorithm>
#include <unordered_map>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

RepeatedColumns::RepeatedColumns(const FileLayout& layout, std::span<const std::size_t> used) : layout_(&layout) {
  if (layout.repeats.empty()) return;
  std::unordered_map<std::string_view, std::size_t> position_of;
  for (const std::size_t position : used) position_of.emplace(layout.names[position], position);
  for (const std::size_t repeat : layout.repeats) {
    if (const auto first = position_of.find(layout.names[repeat]); first != position_of.end())
      pairs_.emplace_back(first->second, repeat);
  }
}

void RepeatedColumns::require_copies(const Cells& cells) const {
  for (std::size_t row = 0; !pairs_.empty() && row < cells.rows(); ++row) {
    for (const auto& [first, repeat] : pairs_) {
      if (cells.cell(row, first) == cells.cell(row, repeat) || cells.is_bad(row)) continue;
      fail(Fault::data,
           "{}: columns {} and {} are both named {}, and they differ on {}. Rename one, leave both out of the "
           "model, or use {} if the names stand on a later line.",
           place(layout_->file, layout_->header_line), first + 1, repeat + 1, quote(layout_->names[first]),
           layout_->file.row_name(cells.line(row)), Option{"skip", "N"});
    }
  }
}

}  // namespace bayeslogit
