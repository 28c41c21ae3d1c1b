// A fit for one value of the covariances has replaced the likelihood by a Gaussian factor. Holding that factor fixed
// gives a Gaussian over the weights, and an evidence, for any other covariances. That takes one factorisation, and no
// pass over the rows.
#pragma once

#include "bayeslogit/inference/multilevel/conditional.hpp"

namespace bayeslogit {

class Surrogate {
 public:
  Surrogate(std::vector<LevelRange> ranges, const Covariances& covariances, const Vector& mean,
            const BlockedCovariance& covariance, double log_evidence);
  Surrogate(const MultilevelProblem& problem, const ConditionalFit& fit)
      : Surrogate(problem.rows.ranges(), fit.covariances, fit.mean, *fit.covariance, fit.log_evidence) {}

  struct Fit {
    SharedBlockedCovariance covariance;
    Vector shift;  // Lᵀ·mean
    double log_evidence = 0;

    Vector mean() const { return covariance->colour(shift); }
  };
  // Empty where the covariances are so extreme that A has no factor. Threads may call it at once.
  std::optional<Fit> at(const Covariances& covariances) const;

  Index size() const { return linear_.size(); }

 private:
  std::vector<LevelRange> ranges_;
  BlockedPrecision precision_;  // A, without the levels' priors
  Vector linear_;               // A·mean
  double log_constant_ = 0;
};

}  // namespace bayeslogit
