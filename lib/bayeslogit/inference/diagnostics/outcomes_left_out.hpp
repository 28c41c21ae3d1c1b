// Leave-one-out for any likelihood. A posterior's draws are reweighted. Without draws, the quadratic of what is left
// out is taken from the Gaussian. A likelihood that can tilt has a closer way, in leave_one_out.hpp.
#pragma once

#include "bayeslogit/inference/diagnostics/scores.hpp"
#include "bayeslogit/inference/laplace/posterior.hpp"
#include "bayeslogit/inference/likelihood/classes.hpp"

namespace bayeslogit {

// One trial at a time where rows have probabilities of their own, and else one unit at a time. The quadratics are taken
// at the mode, even if the posterior has been moved from it.
ScoreSums leave_one_out(const RowSource& rows, const Likelihood& likelihood, const Posterior& posterior,
                        const Vector& mode, const Context& context, ScoreSums::Keep keep);

// Each of S draws is weighted by 1 / p(what is left out | the draw), and the weights are cut off at √S times their mean
// (truncated importance sampling).
ScoreSums left_out_from_draws(const RowSource& rows, const Likelihood& likelihood, const Matrix& draws,
                              const Context& context, ScoreSums::Keep keep = ScoreSums::Keep::sums);

// Takes each row's own quadratic out of the Gaussian over its predictors.
void take_out_terms(const PredictorTerms& terms, PredictorMoments& moments);

// What leaving out one unit does, with g and H its gradient and negative Hessian at the mode.
struct UnitRemoval {
  double log_p = 0;  // ln p(the unit | the others) − ln p(the unit | the mode) = ½ ln(|A − H|/|A|) − ½ gᵀ(A − H)⁻¹g
  double distance = 0;  // how far the mode moves, in posterior sds
};
std::vector<UnitRemoval> take_out_units(const UnitTerms& terms, const Covariance& covariance);

// Brier's score of the probabilities of all classes.
template <class Row>
double squared_miss(const Row& p, Index own) {
  return std::max(p.squaredNorm() - 2 * p[own] + 1, 0.0);
}

// Scores each row by its probabilities `p`, and skips a row that has none. Where its own class's is too small for a
// double, the logarithm is that at its predictors `eta`.
void score_classes(const ClassLikelihood& likelihood, const RowBlock& block, const Matrix& p, const Matrix& eta,
                   ScoreSums& sums);

}  // namespace bayeslogit
