#pragma once

#include "bayeslogit/inference/multilevel/carry.hpp"

namespace bayeslogit {

// Gives a table (level_tables.hpp) to each level of the finest term whose posterior is skewed enough to matter, and
// takes that level's mean and skew from it. In an update without summary rows, a level's earlier table stands for its
// earlier rows.
void tabulate_levels(const MultilevelProblem& problem, const EarlierBatches* earlier, const CarriedBatches* carried,
                     GroupPosterior& posterior, const Context& context);

}  // namespace bayeslogit
