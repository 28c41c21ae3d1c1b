// A conditional fit for each value of θ, integrated over θ.
#pragma once

#include "bayeslogit/inference/multilevel/conditional.hpp"
#include "bayeslogit/inference/multilevel/group_posterior.hpp"

namespace bayeslogit {

struct NestedApproximation {
  GroupPosterior posterior;
  Gaussian fixed;  // the moments of the fixed effects
  double log_evidence = 0;
  int iterations = 0;

  ConditionalFit typical;  // at posterior.covariances
  Matrix theta_draws;
  // Under Laplace's method, only those of the integral over θ. With quadrature, all that were measured.
  Accuracy errors;
  bool needs_finer_rule = false;
};

struct NestedRequest {
  ConditionalMethod method;
  Vector theta;               // where to start
  Vector weights;             // likewise: all of them
  LinearMap quantities;       // of the fixed effects, on which errors are measured
  bool for_evidence = false;  // then the posterior need only serve for leave-one-out
};

// With quadrature, the weights that are left get the next terms of their Laplace expansion too.
NestedApproximation approximate_nested(const MultilevelProblem& problem, const Hyperprior& hyperprior,
                                       const NestedRequest& request, const Context& context);

}  // namespace bayeslogit
