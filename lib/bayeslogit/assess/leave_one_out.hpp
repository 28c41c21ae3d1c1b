// Leave-one-out without refits: one trial's site is taken out of the Gaussian, and what is left forecasts it.
// Under Laplace, with h = φᵀA⁻¹φ and t the trial's outcome,
//
//   v = h / (1 − y(1 − y)h)      μ = a − v(t − y)      p = ∫ σ(a) N(a | μ, v) da
#pragma once

#include "bayeslogit/assess/scores.hpp"
#include "bayeslogit/inference/cavity.hpp"

namespace bayeslogit {

void laplace_cavities(const RowBlock& block, std::size_t index, const Marginals& whole, Cavities& out);

void score_left_out(const RowBlock& block, const Cavities& cavities, ScoreSheet& sheet);

}  // namespace bayeslogit
