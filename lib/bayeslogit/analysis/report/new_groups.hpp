#pragma once

#include "bayeslogit/analysis/effects/contrasts.hpp"
#include "bayeslogit/analysis/model/model.hpp"

namespace bayeslogit {

// Where a contrast would lie in a group that training did not see: the prediction interval of a meta-analysis.
struct NewGroupRange {
  std::vector<std::size_t> groups;  // the terms whose slopes make it vary
  double lower = 0;
  double upper = 0;
};

// Empty unless the contrast is of one variable, and some group term has a slope for it.
std::optional<NewGroupRange> range_in_new_group(const Model& model, const Contrast& contrast, double level);

}  // namespace bayeslogit
