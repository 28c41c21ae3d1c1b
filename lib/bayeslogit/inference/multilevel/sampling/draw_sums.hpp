// Sums over a chain's draws, from which follows a GroupPosterior that needs no draws to predict.
//
// The mean and the sensitivity are the regression of the weights on the spreads. In A, a row's weight is minus the
// slope of the regression of its score l′ on its linear predictor a:
//
//   τ = −Cov[l′, a] / Var[a]
//
// By Stein's identity that gives a level its exact variance, however skewed it is. It also has far less noise than the
// draws' own variance, since the prior's part in A is known.
#pragma once

#include "bayeslogit/inference/multilevel/group_posterior.hpp"
#include "bayeslogit/inference/multilevel/problem.hpp"

namespace bayeslogit {

class DrawSums {
 public:
  // The problem must outlive it. Scores are taken at the thresholds of `start`, so that they depend on a alone.
  DrawSums(const MultilevelProblem& problem, const GroupPosterior& start);

  void add(const Vector& weights, const Vector& spreads);
  void add(const DrawSums& other);

  // Sets the mean, the sensitivity, the covariances and A. The posterior must have its draws of the spreads.
  void set_gaussian(GroupPosterior& posterior, const Context& context) const;
  // Gives the levels third cumulants which, with their tables, add up to those of the rows' predictors.
  void set_third_cumulants(GroupPosterior& posterior) const;

 private:
  // Of the weights and then of the rows' predictors.
  Vector variances() const;
  Vector third_cumulants() const;

  const MultilevelProblem& problem_;
  Vector distances_;
  Vector typical_spreads_;
  double count_ = 0;
  Eigen::ArrayX3d powers_;  // of each weight and predictor, its square and its cube
  Matrix spread_squares_;   // of r rᵀ, where r is 1 and then the spreads less the typical ones
  Matrix by_spreads_;       // of w rᵀ
  Matrix terms_;            // of each row's
  Vector score_products_;   // of l′a
};

}  // namespace bayeslogit
