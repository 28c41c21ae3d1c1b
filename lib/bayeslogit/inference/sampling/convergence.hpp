#pragma once

#include "bayeslogit/math/matrix.hpp"

namespace bayeslogit {

// The diagnostics of Markov chains for one quantity (Gelman et al., Bayesian Data Analysis, 3rd edition, 11.4
// and 11.5).
struct ChainConvergence {
  double ess = 0;    // effective sample size
  double r_hat = 0;  // near 1 if the halves of all chains agree
};

// One chain in each column, of an even length.
ChainConvergence convergence_of(const Matrix& chains);

}  // namespace bayeslogit
