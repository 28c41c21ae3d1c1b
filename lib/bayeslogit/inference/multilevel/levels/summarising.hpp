#pragma once

#include "bayeslogit/inference/multilevel/conditional.hpp"

namespace bayeslogit {

// Of the problem's rows and all that it carries, about a fit (row_summary.hpp). It is empty if every level of the
// finest term has enough rows for a Gaussian, or if it would hold millions of numbers.
RowSummary summarise_rows(const MultilevelProblem& problem, const ConditionalFit& fit, const Context& context);

}  // namespace bayeslogit
