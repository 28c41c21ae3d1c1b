// What the accuracy check compares: the means and sds of some linear functions of the weights, and the evidence.
#pragma once

#include "bayeslogit/diagnostics/accuracy.hpp"
#include "bayeslogit/inference/laplace.hpp"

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
    return {(means - exact.means).cwiseQuotient(exact.sds).cwiseAbs().maxCoeff(),
            (sds.array() / exact.sds.array() - 1).abs().maxCoeff(), std::abs(log_evidence - exact.log_evidence)};
  }
};

}  // namespace bayeslogit
