// A prior that the data contradict: it moves a coefficient by over half its sd, and a wider one has over 20 times the
// evidence. Both are judged by the Laplace approximation.
#pragma once

#include <optional>

#include "bayeslogit/analysis/evidence/refit.hpp"

namespace bayeslogit {

struct PriorConflict {
  double factor = 1;  // on every term's width, the best that was tried
  double gain = 0;    // in log evidence
};

// `laplace` is the fit under `settings`, which must be proper.
std::optional<PriorConflict> find_prior_conflict(const Dataset& data, const PriorSettings& settings,
                                                 const Approximation& laplace, const Context& context);

}  // namespace bayeslogit
