// Leave-one-out without refits: one trial's site is taken out of the Gaussian, and what is left predicts it.
// Under Laplace, with h = φᵀA⁻¹φ and t the trial's outcome,
//
//   v = h / (1 − y(1 − y)h)      μ = a − v(t − y)      p = ∫ σ(a) N(a | μ, v) da
#pragma once

#include "bayeslogit/diagnostics/scores.hpp"
#include "bayeslogit/inference/cavity.hpp"
#include "bayeslogit/likelihood/binomial.hpp"

namespace bayeslogit {

void laplace_cavities(const RowBlock& block, const Marginals& whole, const TrialDerivatives& event,
                      const TrialDerivatives& non_event, Cavities& out);

void score_left_out(const BinomialLikelihood& likelihood, const RowBlock& block, const Cavities& cavities,
                    ScoreSums& score_sums);

// For a posterior that no Gaussian stands for: each of S draws is weighted by 1 / p(the trial | the draw), and the
// weights are cut off at √S times their mean (truncated importance sampling).
ScoreSums left_out_from_draws(const RowSource& rows, const BinomialLikelihood& likelihood, const Matrix& draws,
                              const Context& context, ScoreSums::Keep keep = ScoreSums::Keep::sums);

}  // namespace bayeslogit
