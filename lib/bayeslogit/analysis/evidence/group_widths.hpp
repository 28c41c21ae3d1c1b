// The evidence of a multilevel model under a wider or narrower prior, from its posterior and without another fit.
//
// The ratio of the two evidences is the posterior mean of the ratio of the two priors. The draws of the sds give that
// mean for their priors, and prior_change.hpp gives it for the fixed effects' prior. The covariance of the two log
// ratios joins them, to first order.
#pragma once

#include "bayeslogit/analysis/evidence/refit.hpp"

namespace bayeslogit {

// Empty where the posterior would move too far for that to be trusted.
std::optional<double> reweighted_log_evidence(const Fit& fit, const Encoding& encoding, const PriorSettings& own,
                                              const PriorSettings& other, const Context& context);

}  // namespace bayeslogit
