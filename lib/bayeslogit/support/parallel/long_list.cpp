#include "bayeslogit/support/parallel/long_list.hpp"

#include <algorithm>

namespace bayeslogit {

void LongList::turn_page() {
  if (!store_) store_ = std::make_shared<BlockStore>(std::make_shared<MemoryBudget>(std::size_t{8} << 20));
  const BlockStore::Handle& page = full_pages_.emplace_back(store_->allocate(page_size));
  if (page.memory) std::ranges::copy(last_page_, page.memory);
  store_->save(page, last_page_.data());
  last_page_.clear();
}

void LongList::append(const LongList& other) {
  std::vector<double> scratch;
  for (std::size_t index = 0; index < other.page_count(); ++index) {
    for (const double value : other.page(index, scratch)) push_back(value);
  }
}

std::span<const double> LongList::page(std::size_t index, std::vector<double>& scratch) const {
  if (index == full_pages_.size()) return last_page_;
  return {store_->load(full_pages_[index], scratch), page_size};
}

}  // namespace bayeslogit
