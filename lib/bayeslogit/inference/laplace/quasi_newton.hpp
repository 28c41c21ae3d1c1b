// A cheap way to the neighbourhood of the mode, for large data. A Hessian costs many gradients, so this takes
// its Hessians from a sample of the rows and lets L-BFGS correct them. Nothing that is reported comes from here:
// Newton's method takes over at the point returned, and from a good one needs a single exact Hessian.
#pragma once

#include "bayeslogit/inference/laplace/problem.hpp"

namespace bayeslogit {

// Whether a Newton step on these rows costs enough to make this worth while.
bool is_large(const RowSource& rows);

// Moves w until the decrement is about `tolerance`, or until progress is poor. Returns the number of steps.
int approach_mode(const Problem& problem, Vector& w, double tolerance, const Context& context);

}  // namespace bayeslogit
