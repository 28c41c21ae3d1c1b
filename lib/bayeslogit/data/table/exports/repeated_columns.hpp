#pragma once

#include <span>
#include <utility>
#include <vector>

#include "bayeslogit/data/table/cells/cells.hpp"

namespace bayeslogit {

// A column that is used may share its name only with copies of itself, such as a join of two tables leaves.
class RepeatedColumns {
 public:
  // `used` are positions in the layout, which must outlive this.
  RepeatedColumns(const FileLayout& layout, std::span<const std::size_t> used);

  // Fails at the first row in which two of them differ.
  void require_copies(const Cells& cells) const;

 private:
  const FileLayout* layout_;
  std::vector<std::pair<std::size_t, std::size_t>> pairs_;
};

}  // namespace bayeslogit
