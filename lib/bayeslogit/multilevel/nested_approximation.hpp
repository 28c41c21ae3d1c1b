// Laplace's method or corrected EP for each value of θ, integrated over θ.
#pragma once

#include "bayeslogit/multilevel/conditional.hpp"
#include "bayeslogit/multilevel/group_posterior.hpp"

namespace bayeslogit {

enum class ConditionalMethod { laplace, ep };

struct NestedApproximation {
  GroupPosterior posterior;
  Gaussian fixed;  // the moments of the fixed effects
  double log_evidence = 0;
  int iterations = 0;

  ConditionalFit typical;  // at posterior.covariances
  Matrix theta_draws;
  bool is_rough = false;       // as in HyperIntegral
  double correction = 0;       // to EP's log evidence, at the mode
  double correction_pull = 0;  // how far that moves θ, in its sds
  double unshared = 0;         // as in Correction
};

// `layout` is null unless the likelihood is binomial. `start` has the fixed effects.
NestedApproximation approximate_nested(const MultilevelProblem& problem, const SiteLayout* layout,
                                       const Hyperprior& hyperprior, ConditionalMethod method, const Vector& start,
                                       const Context& context);

// The same with the covariances held as given. `start` has all the weights.
NestedApproximation approximate_given(const MultilevelProblem& problem, const SiteLayout* layout,
                                      const Covariances& covariances, ConditionalMethod method, Vector start,
                                      const Context& context);

}  // namespace bayeslogit
