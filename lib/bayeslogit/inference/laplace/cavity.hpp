#pragma once

#include <functional>

#include "bayeslogit/inference/rows/row_block.hpp"

namespace bayeslogit {

// A Gaussian over each row's log-odds, offset included. Padded.
struct Marginals {
  RowValues mean;
  RowValues variance;
};

// The marginals once one trial of the row, or all of that side if it weighs less, is taken out of the posterior.
// A side that the row does not have holds any finite values.
struct Cavities {
  Marginals without_event;
  Marginals without_non_event;
};

// Given block `index` and its marginals under the whole posterior. Threads may call it at once.
using CavityRule = std::function<void(const RowBlock& block, std::size_t index, const Marginals& whole, Cavities& out)>;

}  // namespace bayeslogit
