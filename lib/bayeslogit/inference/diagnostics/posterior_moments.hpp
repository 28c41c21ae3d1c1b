// What the accuracy check compares: the means and sds of some linear functions of the weights, and the evidence.
#pragma once

#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/inference/laplace/laplace.hpp"

namespace bayeslogit {

struct PosteriorMoments {
  Vector means;
  Vector sds;
  double log_evidence = 0;

  static PosteriorMoments of(const Approximation& approximation, const LinearMap& quantities, const Context& context) {
    const Gaussian& q = approximation.gaussian;
    return {quantities * q.mean, q.covariance->sds(quantities, context), approximation.log_normaliser};
  }

  Accuracy errors_against(const PosteriorMoments& exact) const {
    const Accuracy errors{(means - exact.means).cwiseQuotient(exact.sds).cwiseAbs().maxCoeff<Eigen::PropagateNaN>(),
                          (sds.array() / exact.sds.array() - 1).abs().maxCoeff<Eigen::PropagateNaN>(),
                          std::abs(log_evidence - exact.log_evidence)};
    return std::isfinite(errors.shift + errors.sd_error + errors.evidence_error) ? errors : unknown_accuracy;
  }
};

// The exact posterior, as the next terms of a series about a Gaussian estimate it.
struct Expansion {
  PosteriorMoments moments;
  Vector mean_shift;      // of the weights
  Accuracy remainder;     // what the terms after those would add
  bool converges = true;  // else the terms grow, and the figures mean nothing

  // `taken` is the summed size of the terms that were added to the Gaussian's log evidence, and `next` that of the
  // terms of the next order. Their ratio, or that by which the variances changed, is how fast the series falls.
  Expansion(const PosteriorMoments& gaussian, PosteriorMoments expanded, Vector shift, double taken, double next)
      : moments(std::move(expanded)), mean_shift(std::move(shift)) {
    const Accuracy added = gaussian.errors_against(moments);
    const double ratio = std::max(2 * added.sd_error, taken > 0 ? std::min(next / taken, 1.0) : 0);
    remainder = {ratio * added.shift, ratio * added.sd_error, next};
    converges = std::isfinite(ratio) && next < std::max(taken, fair_limits.evidence_error);
  }
};

}  // namespace bayeslogit
