#include "bayeslogit/data/design/block_scan.hpp"

#include "bayeslogit/support/base/lists.hpp"

namespace bayeslogit {

bool BlockScan::next() {
  if (loaded_ == table_.blocks.size()) return false;
  TableBlock& block = *this;
  block = wanted_.empty() ? table_.load(loaded_, scratch_) : table_.load(loaded_, wanted_, scratch_);
  ++loaded_;
  return true;
}

void BlockScan::save() const {
  const BlockStore::Handle& handle = table_.blocks[index()].handle;
  if (wanted_.empty()) table_.store->save(handle, data);
  for (const std::size_t column : wanted_) {
    const std::size_t first = layout->offset(column, stride);
    table_.store->save(handle.part(first, layout->offset(column + 1, stride) - first), data + first);
  }
}

std::optional<FoundCell> find_cell(const Table& table, std::size_t column, const std::function<bool(double)>& test) {
  std::pair<std::string, double> own;
  for (BlockScan block(table, {column}); own.first.empty() && block.next();) {
    for (std::size_t n = 0; n < block.rows && own.first.empty(); ++n) {
      if (test(block.value(column, n))) own = {block.place_of(n), block.value(column, n)};
    }
  }
  for (const auto& [place, value] : table.communicator->gather(own)) {
    if (!place.empty()) return FoundCell{place, value};
  }
  return std::nullopt;
}

std::uint64_t keep_rows_if(Table& table, const std::function<bool(const TableBlock& block, std::size_t row)>& stays) {
  std::uint64_t removed = 0;
  for (BlockScan block(table); block.next();) {
    std::vector<char> keep(block.rows);
    for (std::size_t n = 0; n < block.rows; ++n) keep[n] = stays(block, n) ? 1 : 0;
    if (contains(keep, 0)) table.keep_rows(block.index(), block, keep);
    removed += keep.size() - block.rows;
  }
  table.compact_blocks();
  return removed;
}

}  // namespace bayeslogit
