#pragma once

#include "bayeslogit/inference/diagnostics/scores.hpp"
#include "bayeslogit/inference/laplace/cavity.hpp"
#include "bayeslogit/inference/multilevel/row_sites.hpp"

namespace bayeslogit {

// Cross-validation of a multilevel fit without refits. The sds are held where they are.

// For a new level of the largest term: the sites of all its rows leave, and its effects go back to their prior.
// With its effects integrated out, a level gives the other weights a precision M and, at their mean, a gradient g.
// If C is their covariance, then without the level
//
//   their covariance is (I − CM)⁻¹C, and their mean moves by −(I − CM)⁻¹Cg
//
// For the AUC, two rows are compared with both their levels left out.
Scores leave_group_out(const MultilevelProblem& problem, const RowSites& sites, const ConditionalFit& fit,
                       const Context& context);

}  // namespace bayeslogit
