#pragma once

#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

// Above this, averages under the weights settle too slowly to be of use, whatever their standard errors say.
inline constexpr double worst_pareto_k = 0.7;

// The shape k of a generalised Pareto distribution fitted to the largest min(N/5, 3√N) importance weights. The weights
// have moments of every order below 1/k. It is 0 if too few of them differ to fit anything.
double pareto_k(Vector weights);

}  // namespace bayeslogit
