#pragma once

#include "bayeslogit/data/design/dataset.hpp"

namespace bayeslogit {

// Values of a numeric column between which the model makes no difference.
struct ColumnStep {
  double value = 0;  // one of them
  std::string name;  // "110 to <130"; empty if there is only that one
};

// In ascending order. Empty unless the column enters the model only through bins and conditions, as in I(x > 0).
std::vector<ColumnStep> steps_of(const Dataset& data, std::size_t column);

}  // namespace bayeslogit
