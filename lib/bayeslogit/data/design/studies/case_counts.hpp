// What a reader is told of the rows: the real cases, without sampling weights, in one table of a stack.
#pragma once

#include "bayeslogit/data/design/dataset.hpp"

namespace bayeslogit {

struct CaseCounts {
  Totals totals;
  std::vector<double> class_trials;
};

// Where the tables of a stack differ, each count is their mean, rounded.
CaseCounts count_cases(const Dataset& data);
double in_one_table(const Dataset& data, double count);

}  // namespace bayeslogit
