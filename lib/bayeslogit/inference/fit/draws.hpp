// The one way to draw from a posterior, whether it is a Gaussian, a sample, or has group terms.
#pragma once

#include "bayeslogit/inference/multilevel/group_posterior.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit {

// Balanced draws have the posterior's own mean, so that averages over them are closer. They are not independent, and
// a sample gives no more of them than it holds.
enum class Spacing { independent, balanced };

// One a column. With group terms, the weights begin with the levels' effects, and there are spreads too. The last
// `thresholds` weights are kept in order.
GroupPosterior::Draws draw_from(const Posterior& posterior, Index count, Stream stream, Index thresholds,
                                Spacing spacing, const Context& context);

}  // namespace bayeslogit
