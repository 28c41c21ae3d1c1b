// Laplace's method fails on a level with few rows, and the errors of many such levels add up. So each level of the
// finest term is integrated out by adaptive quadrature, given all the other weights v:
//
//   p(data, v) = p(v) Π over levels ∫ N(u | 0, Σ) Π over the level's rows p(row | u, v) du
//
// With E the mean over a level's posterior, the gradient in v is Σ E[l′]φ, and the negative Hessian is Σ E[−l″]φφᵀ less
// the covariance of Σ l′φ (Louis 1982). That has the form of a Schur complement,
//
//   Φᵀτ Φ − Φᵀτ Z·K·Zᵀτ Φ
//
// where Z has the features of the level's effects. K is chosen to make it exact for features that are constant within
// the level, and the rows' weights τ to make it exact for a feature that one row has alone. So the blocked precision
// serves as it is, with K⁻¹ in the level's own block. Afterwards the level's columns of the factor are set to give the
// exact conditional mean and variance of u, and the result is a Gaussian over all the weights like any other.
#pragma once

#include <optional>

#include "bayeslogit/inference/multilevel/problem.hpp"
#include "bayeslogit/support/linalg/blocked/blocked_covariance.hpp"

namespace bayeslogit {

// The weights, in which the finest term's effects are only a guess at their conditional means, and for each of its
// levels, in a column, a guess at the precision that its likelihood adds to Σ⁻¹.
struct LevelGuess {
  Vector weights;
  Matrix precisions;
};

// From a Gaussian over all the weights that was fitted under these covariances.
Matrix level_precisions(const BlockedCovariance& joint, const LevelRange& finest, const Matrix& covariance);

struct IntegratedLevels {
  double value = 0;  // ln p(data, v)
  Vector gradient;   // 0 for the finest term
  LevelGuess exact;

  // These come with second derivatives. The covariance is null if it is not positive definite.
  SharedBlockedCovariance covariance;
  double log_level_peaks = 0;  // of the levels' conditional Gaussians, which the joint one includes
  Matrix terms;                // each row's, averaged over its level, and with the weights τ
  Vector row_weights;          // which add up to the precision of each level
};

// Each step of `refinement` takes about half as many points again along each axis.
IntegratedLevels integrate_levels(const MultilevelProblem& problem, const Covariances& covariances, LevelGuess guess,
                                  Derivatives derivatives, int refinement, const Context& context);

// The gradient and any negative Hessian that these terms give, with one row of them for each of `rows`.
Quadratic sum_of_terms(const MultilevelProblem& problem, const GroupedRows& rows, const Eigen::Ref<const Matrix>& terms,
                       Derivatives derivatives);
// The same for the problem's rows and then its summary rows.
Quadratic sum_of_row_terms(const MultilevelProblem& problem, const Matrix& terms, Derivatives derivatives);

}  // namespace bayeslogit
