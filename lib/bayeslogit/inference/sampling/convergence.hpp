#pragma once

#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

// The diagnostics of Markov chains for one quantity, from the ranks of its draws (Vehtari, Gelman, Simpson, Carpenter
// and Bürkner, 2021, "Rank-normalization, folding, and localization").
struct ChainConvergence {
  double ess = 0;    // the bulk effective sample size
  double r_hat = 0;  // near 1 if the halves of all chains agree on both the centre and the spread
};

// One chain in each column, of an even length.
ChainConvergence convergence_of(const Matrix& chains);

}  // namespace bayeslogit
