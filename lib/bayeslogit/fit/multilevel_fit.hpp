#pragma once

#include "bayeslogit/fit/fit.hpp"

namespace bayeslogit {

// fit_model for a problem with group terms. `start` has the fixed effects.
Fit fit_multilevel(const Problem& problem, const Vector& start, const FitSettings& settings, const Context& context);

// What Method::automatic promises with group terms. It promises nothing of the evidence.
inline constexpr Accuracy promised_with_groups{0.25, 0.2, HUGE_VAL};

}  // namespace bayeslogit
