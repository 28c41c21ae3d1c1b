#pragma once

#include <algorithm>

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/inference/studies/sandwich.hpp"

namespace bayeslogit {

// Of a survey's rows, which must outlive it.
inline RowClusters clusters_of(const Dataset& data) {
  return [&data](std::size_t b, std::span<std::int32_t> out) {
    const std::optional<std::size_t>& position = data.survey->position;
    const std::size_t rows = data.table.blocks[b].rows;
    std::vector<double> scratch;
    if (position) {
      std::copy_n(data.table.load(b, {&*position, 1}, scratch).codes(*position), rows, out.begin());
    } else {
      std::fill_n(out.begin(), rows, 0);
    }
  };
}

}  // namespace bayeslogit
