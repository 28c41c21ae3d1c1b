#pragma once

#include "bayeslogit/inference/diagnostics/scores.hpp"
#include "bayeslogit/inference/laplace/posterior.hpp"
#include "bayeslogit/inference/likelihood/classes.hpp"

namespace bayeslogit {

// Leave-one-out for outcomes with classes, and for matched sets. A posterior's draws are reweighted, as in
// leave_one_out.hpp. Without draws, the quadratic of what is left out is taken from the Gaussian, which is Laplace's.

// One trial at a time. If the Gaussian has been moved from a `mode`, the quadratics are still taken there.
ScoreSums classes_left_out(const RowSource& rows, const ClassLikelihood& likelihood, const Posterior& posterior,
                           const Context& context, ScoreSums::Keep keep, const Vector* mode = nullptr);

// One stratum at a time. With l, g and H its log likelihood, gradient and negative Hessian at the mode,
//
//   ln p(the stratum | the others) = l − ½ gᵀ(A − H)⁻¹g + ½ ln(|A − H| / |A|)
ScoreSums strata_left_out(const RowSource& rows, const Posterior& posterior, const Context& context,
                          ScoreSums::Keep keep);

// Scores each row by its probabilities `p`, and skips a row that has none. Where its own class's is too small for a
// double, the logarithm is that at its predictors `eta`.
void score_classes(const ClassLikelihood& likelihood, const RowBlock& block, const Matrix& p, const Matrix& eta,
                   ScoreSums& sums);

}  // namespace bayeslogit
