#pragma once

#include <span>

#include "bayeslogit/support/parallel/block_store.hpp"

namespace bayeslogit {

// A list of numbers that only grows, in pages of which all but the first 8 MB go to a temporary file.
// Full pages never change, so copies share them.
class LongList {
 public:
  static constexpr std::size_t page_size = std::size_t{1} << 16;

  void push_back(double value) {
    last_page_.push_back(value);
    if (last_page_.size() == page_size) turn_page();
  }
  void append(const LongList& other);

  std::size_t size() const { return full_pages_.size() * page_size + last_page_.size(); }
  std::size_t page_count() const { return full_pages_.size() + 1; }
  std::span<const double> page(std::size_t index, std::vector<double>& scratch) const;

 private:
  void turn_page();

  std::shared_ptr<BlockStore> store_;
  std::vector<BlockStore::Handle> full_pages_;
  std::vector<double> last_page_;
};

}  // namespace bayeslogit
