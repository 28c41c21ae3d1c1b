// Leave-one-out without refits: one trial's site is taken out of the Gaussian, and what is left predicts it.
// Under Laplace, with h = φᵀA⁻¹φ and t the trial's outcome,
//
//   v = h / (1 − y(1 − y)h)      μ = a − v(t − y)      p = ∫ σ(a) N(a | μ, v) da
#pragma once

#include "bayeslogit/inference/diagnostics/row_marginals.hpp"
#include "bayeslogit/inference/diagnostics/scores.hpp"
#include "bayeslogit/inference/laplace/cavity.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"

namespace bayeslogit {

CavityRule laplace_cavities(const Tilting& likelihood);
// The same, moved by the mean shift δ of expansion.hpp less the trial's own part in it, and widened. In the terms of
// that file, the M variances gain −tr B + ½‖T‖² in all, which is about four times the gain in the log evidence.
CavityRule corrected_cavities(const Tilting& likelihood, Vector mean_shift, double log_evidence_gain);

// For any rule that gives a block's linear predictors with each trial left out.
using LeftOutRule = std::function<void(const RowBlock& block, std::size_t index, Cavities& out)>;
ScoreSums score_left_out(const RowSource& rows, const Tilting& likelihood, const LeftOutRule& rule,
                         const Context& context, ScoreSums::Keep keep = ScoreSums::Keep::sums);

ScoreSums left_out_from_cavities(const RowSource& rows, const Tilting& likelihood, const RowMarginals& marginals,
                                 const CavityRule& cavities, const Context& context,
                                 ScoreSums::Keep keep = ScoreSums::Keep::sums);

}  // namespace bayeslogit
