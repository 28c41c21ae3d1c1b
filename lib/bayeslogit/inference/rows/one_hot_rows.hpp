// The same rows, with a weight for each stored code of a categorical main effect in place of its contrasts. The codes
// then serve as they lie, which halves the time of a gradient. The blocks offer only Φw and Φᵀv.
#pragma once

#include <memory>

#include "bayeslogit/inference/rows/row_block.hpp"
#include "bayeslogit/support/math/linear_map.hpp"

namespace bayeslogit {

struct OneHotRows {
  std::unique_ptr<RowSource> rows;
  LinearMap from_weights;  // gives each code the weight of its level, or 0 at the reference
};

}  // namespace bayeslogit
