// Yesterday's posterior as today's prior.
//
// In natural parameters a Gaussian posterior is its prior plus a likelihood part. A new level adds weights that the old
// rows never touched, so they bring only their prior given the old weights. Forgetting a share F leaves
//
//   (1 − F)·posterior + F·prior
#pragma once

#include "bayeslogit/data/design/priors/settings.hpp"
#include "bayeslogit/support/linalg/gaussian.hpp"

namespace bayeslogit {

// `wider` is `trained` with any new levels at the ends of their columns. They need a proper prior, and a Student-t's
// are taken as normal.
Gaussian carry_forward(const Gaussian& posterior, const Encoding& trained, const Encoding& wider,
                       const PriorSettings& settings, double forget, const Context& context);

}  // namespace bayeslogit
