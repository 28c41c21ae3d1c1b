// How IRLS is started and tuned for each kind of problem.
#pragma once

#include "bayeslogit/inference/laplace/laplace.hpp"
#include "bayeslogit/inference/laplace/problem.hpp"

namespace bayeslogit {

// The Laplace posterior: the MAP weights to 1e-6 sd or better, with the exact A there. Its normaliser is the evidence.
Approximation laplace_posterior(const Problem& problem, Vector start, const Context& context);

}  // namespace bayeslogit
