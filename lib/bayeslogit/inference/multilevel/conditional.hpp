// The posterior of all the weights for one value of the group terms' covariances. Laplace's method is applied either to
// all of them, or to what is left once quadrature has integrated out the finest term.
#pragma once

#include "bayeslogit/inference/diagnostics/posterior_moments.hpp"
#include "bayeslogit/inference/multilevel/levels/level_quadrature.hpp"
#include "bayeslogit/support/linalg/blocked/selected_inverse.hpp"

namespace bayeslogit {

struct ConditionalMethod {
  bool by_quadrature = false;
  int refinement = 0;  // as for integrate_levels()
};

struct ConditionalFit {
  Covariances covariances;
  double log_evidence = 0;
  Vector mean;
  SharedBlockedCovariance covariance;
  int iterations = 0;
  Matrix level_precisions;  // as in a LevelGuess

  // Under quadrature, as in IntegratedLevels.
  Vector row_scores;
  Vector row_weights;
};

// Where to begin under other covariances: as if the finest term's likelihood were Gaussian, and nothing else moved.
LevelGuess guess_from(const ConditionalFit& near, const LevelRange& finest, std::size_t term,
                      const Covariances& covariances);

// `tolerance` is on the squared distance from convergence, in sds. Laplace's method needs only the guess's weights.
// Throws an Error of Fault::fit.
ConditionalFit fit_conditional(const MultilevelProblem& problem, const ConditionalMethod& method,
                               const Covariances& covariances, LevelGuess guess, double tolerance,
                               const Context& context);

// What Laplace's method misses on the weights that quadrature leaves, by the expansion of gradient_probes.hpp. The
// moments are of `quantities` of all the weights, and start from the fit's. Empty if the series does not converge.
std::optional<Expansion> expand_conditional(const MultilevelProblem& problem, const ConditionalMethod& method,
                                            const ConditionalFit& fit, const LinearMap& quantities,
                                            const PosteriorMoments& own, double gradients, const Context& context);

}  // namespace bayeslogit
