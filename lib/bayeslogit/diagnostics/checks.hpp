// The checks that come with every fit. Both need hn = φnᵀA⁻¹φn for each row, so they share one pass.
//
// The accuracy check: to second order the posterior mean lies this far from the mode, where Laplace puts it:
//
//   δ = −½ A⁻¹ Σ mn yn (1 − yn)(1 − 2yn) hn φn
#pragma once

#include "bayeslogit/diagnostics/scores.hpp"
#include "bayeslogit/inference/cavity.hpp"
#include "bayeslogit/inference/problem.hpp"

namespace bayeslogit {

struct Checks {
  Vector mean_shift;  // δ, if the Gaussian is Laplace's
  ScoreSums left_out;
};

// Without `cavities`, rows are left out of a Laplace fit.
Checks run_checks(const Problem& problem, const Gaussian& gaussian, const Context& context,
                  ScoreSums::Keep keep = ScoreSums::Keep::sums, const CavityRule& cavities = {});

// For the largest |δ| / sd.
inline bool is_good(double shift) { return shift < 0.25; }
inline std::string_view verdict_on(double shift) { return is_good(shift) ? "good" : shift < 0.5 ? "fair" : "poor"; }

}  // namespace bayeslogit
