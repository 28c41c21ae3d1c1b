#pragma once

#include "bayeslogit/inference/laplace.hpp"
#include "bayeslogit/prior/prior.hpp"
#include "bayeslogit/rows/row_block.hpp"

namespace bayeslogit {

// The Laplace posterior of logistic regression: the MAP weights by IRLS, to 1e-6 sd or better, with the exact
// A = S0⁻¹ + Σ y(1 − y)φφᵀ there. Its normaliser is the evidence.
Approximation laplace_posterior(const RowSource& rows, const Prior& prior, Vector start, const Context& context);

}  // namespace bayeslogit
