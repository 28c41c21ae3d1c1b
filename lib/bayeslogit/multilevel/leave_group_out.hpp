#pragma once

#include "bayeslogit/diagnostics/scores.hpp"
#include "bayeslogit/inference/cavity.hpp"
#include "bayeslogit/multilevel/conditional.hpp"

namespace bayeslogit {

// Cross-validation of a multilevel fit without refits. The sds are held where they are.

// For a new row of a known level: one trial's site leaves the Gaussian. The arguments must outlive the rule.
CavityRule site_cavities(const SiteLayout& layout, const ConditionalFit& fit);
// The same in the order of the `source` rows, so that the scores can be paired with another model's.
ScoreSums leave_row_out(const RowSource& source, const MultilevelProblem& problem, const SiteLayout& layout,
                        const ConditionalFit& fit, ScoreSums::Keep keep, const Context& context);

// For a new level of the largest term: the sites of all its rows leave, and its effects go back to their prior.
// With its effects integrated out, a level gives the other weights a precision M and, at their mean, a gradient g.
// If C is their covariance, then without the level
//
//   their covariance is (I − CM)⁻¹C, and their mean moves by −(I − CM)⁻¹Cg
//
// For the AUC, two rows are compared with both their levels left out.
Scores leave_group_out(const MultilevelProblem& problem, const SiteLayout& layout, const ConditionalFit& fit,
                       const Context& context);

}  // namespace bayeslogit
