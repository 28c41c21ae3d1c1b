#pragma once

#include "bayeslogit/math/linear_map.hpp"
#include "bayeslogit/multilevel/group_posterior.hpp"
#include "bayeslogit/multilevel/problem.hpp"

namespace bayeslogit {

// Updating a multilevel model. The old posterior less its priors is a Gaussian factor that stands for the earlier rows.
// New levels have no part in it, and so enter at their prior.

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
};

// `rows` keep the old order of the terms, and have any new levels after the old ones.
CarriedBatches carry_batches(const EarlierBatches& earlier, const GroupedRows& rows);

// ln ∫ of the carried factor times the priors. An update's evidence is the whole integral less this.
double log_carried_mass(const MultilevelProblem& problem, const Covariances& covariances, const Vector& start,
                        const Context& context);

}  // namespace bayeslogit
