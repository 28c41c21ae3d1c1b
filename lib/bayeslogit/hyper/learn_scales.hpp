// Prior scales that maximise the Laplace evidence E (empirical Bayes).
//
// Let u be the weights in units of their prior, so that u ~ N(0, I), C its posterior covariance, and R = I − C what the
// data determine. For the weights k that share a scale s, with δ the shift of checks.hpp in the same units,
//
//   ∂E/∂ln s = ‖uk‖² − tr Rkk + 2 ukᵀδk
//
// The first two terms are MacKay's; the third is there because A moves with the mode. Fisher scoring on the variances,
// whose information is ½‖Rkl‖², reaches a variance of 0 in one step where MacKay's iteration only creeps towards it.
#pragma once

#include "bayeslogit/base/message.hpp"
#include "bayeslogit/design/dataset.hpp"
#include "bayeslogit/design/priors/settings.hpp"
#include "bayeslogit/inference/laplace.hpp"

namespace bayeslogit {

// Sets the scales that `prior` marks as learned, and returns the fit under them.
Approximation learn_scales(const EncodedRows& rows, PriorSettings& prior, Vector start, Notes& notes,
                           const Context& context);

}  // namespace bayeslogit
