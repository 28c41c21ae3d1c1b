#pragma once

#include "bayeslogit/diagnostics/accuracy.hpp"
#include "bayeslogit/diagnostics/scores.hpp"
#include "bayeslogit/multilevel/hyperprior.hpp"
#include "bayeslogit/multilevel/nested_approximation.hpp"

namespace bayeslogit {

// The checks of a multilevel fit whose outcome has classes, and so has no EP to be compared with.

// The errors of nested Laplace, by the expansion of gradient_probes.hpp about the mode of all the weights. How that
// changes the evidence between small and large sds says how far their posterior is pulled.
Accuracy errors_of_nested_laplace(const MultilevelProblem& problem, const Hyperprior& hyperprior,
                                  const NestedApproximation& fit, const LinearMap& quantities, const Context& context);

// Leave-one-out for a new row of a known level, in the order of the `source` rows.
ScoreSums leave_class_row_out(const RowSource& source, const MultilevelProblem& problem, const ConditionalFit& fit,
                              ScoreSums::Keep keep, const Context& context);

}  // namespace bayeslogit
