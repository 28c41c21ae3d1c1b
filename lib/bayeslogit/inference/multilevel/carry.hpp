#pragma once

#include "bayeslogit/inference/multilevel/group_posterior.hpp"
#include "bayeslogit/inference/multilevel/problem.hpp"
#include "bayeslogit/support/math/linear_map.hpp"

namespace bayeslogit {

// Updating a multilevel model. Its summary (levels/row_summary.hpp) stands for the earlier rows. If it has none, the
// old posterior less its priors does, as a Gaussian factor. New levels have no part in either, and so enter at their
// prior.

struct EarlierBatches {
  const GroupPosterior& posterior;
  const Prior& prior;      // of the fixed effects as they were
  LinearMap fixed_places;  // one entry in each column: where an old fixed effect stands among the new ones
  double kept = 1;         // the share of their likelihood that is not forgotten
};

struct CarriedBatches {
  SharedPattern pattern;  // with room for the new rows too
  CarriedLikelihood likelihood;
  Vector start;
  std::vector<std::int32_t> places;  // of the old weights among the new
};

// `rows` keep the old order of the terms, and have any new levels after the old ones.
CarriedBatches carry_batches(const EarlierBatches& earlier, const GroupedRows& rows);

// A Gaussian factor alone does not say all that the earlier rows said of θ. So the new prior of θ is its old posterior,
// as a normal over the cube roots, and given θ the carried factor times the priors of the weights is made to integrate
// to 1. This is the logarithm of that prior less that of the integral. Forgetting moves the normal towards the first
// prior's. It is empty if there are summary rows, with which θ keeps its first prior.
std::function<double(const Vector& theta)> carried_log_density(const MultilevelProblem& problem,
                                                               const Hyperprior& hyperprior,
                                                               const EarlierBatches& earlier, const Vector& start,
                                                               const Context& context);

// Whether the model has no summary although most of its levels need one, as a very large or an old model may.
bool lacks_needed_summary(const GroupPosterior& posterior, const Likelihood& likelihood);

}  // namespace bayeslogit
