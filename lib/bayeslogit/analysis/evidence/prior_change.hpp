// What another normal prior would do to a Laplace fit, found without a pass over the rows.
//
// About the mode w, the log likelihood is nearly quadratic. Let the new prior add r to the log posterior, g to its
// gradient and P to A. Then the mode moves by Δ = (A + P)⁻¹g, and the log evidence gains
//
//   r + ½ gᵀΔ − ½ ln(|A + P| / |A|) + δᵀAΔ
//
// The last term is the change of −½ ln|A| as the rows' weights follow the mode, and δ is the mean shift of
// diagnostics/expansion.hpp. What is left out is of second order in Δ. EP's evidence is stationary in its sites, so the
// same holds about its Gaussian, with δ = 0.
#pragma once

#include "bayeslogit/inference/prior/prior.hpp"

namespace bayeslogit {

struct PriorChange {
  double log_evidence_gain = 0;
  double squared_move = 0;  // ΔᵀAΔ, in sds
  double stiffening = 0;    // ln(|A + P| / |A|)
};

// One for each of `others`. `laplace` was fitted under `own`. If A + P has no factor, the figures are NaN.
std::vector<PriorChange> prior_changes(const Gaussian& laplace, const Vector& mean_shift, const Prior& own,
                                       std::span<const Prior> others, const Context& context);

}  // namespace bayeslogit
