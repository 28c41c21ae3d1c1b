#pragma once

#include <algorithm>
#include <span>
#include <vector>
#include "bayeslogit/inference/laplace/cavity.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"

namespace bayeslogit {

// One site of EP, and the arithmetic on it.

// A share of the precision that is below this is rounding error.
inline constexpr double least_share = 1e-14;

// Valid until the thread's next call.
inline std::span<const OutcomeSide> sides_of(const RowBlock& block) {
  thread_local std::vector<OutcomeSide> sides(2 * block_rows);
  OutcomeSide* const first = sides.data();
  OutcomeSide* next = first;
  for (std::size_t n = 0; n < block.rows; ++n) {  // outcomes are unpredictable, so no branch is taken on them
    *next = {n, 1, block.events[n]};
    next += next->weight > 0;
    *next = {n, -1, block.trials[n] - block.events[n]};
    next += next->weight > 0;
  }
  return {first, next};
}

// exp(νb − ½τb²)
struct Site {
  double nu;
  double tau;

  static Site at(const double* stored, std::size_t i) { return {stored[2 * i], stored[2 * i + 1]}; }
  void put(double* stored, std::size_t i) const {
    stored[2 * i] = nu;
    stored[2 * i + 1] = tau;
  }
  double score(double b) const { return nu - tau * b; }
};

struct Normal {
  double mean;
  double variance;
};

inline Normal marginal(const Marginals& whole, const OutcomeSide& side) {
  return {side.sign * whole.mean[side.row], whole.variance[side.row]};
}

inline Normal cavity(const Normal& whole, const Site& site) {
  const double variance = whole.variance / std::max(1 - site.tau * whole.variance, least_share);
  return {whole.mean - variance * site.score(whole.mean), variance};
}

// The site that gives the cavity the tilted mean and variance. Its precision lies between the least and the greatest
// negative Hessian of the log likelihood, and is kept there against rounding.
inline Site matching_site(const Normal& cavity, const TiltedMoments& tilted, double greatest) {
  const double tau = std::clamp(tilted.negative_hessian / tilted.shrinkage, 0.0, greatest);
  return {tilted.gradient + tau * (cavity.mean + cavity.variance * tilted.gradient), tau};
}

// The second-order expansion of a side's log likelihood about the mode.
inline Site laplace_site(const OutcomeSide& side, const Marginals& whole, const TrialDerivatives& event,
                         const TrialDerivatives& non_event) {
  const TrialDerivatives& trial = side.sign > 0 ? event : non_event;
  const double tau = side.power() * trial.weight[side.row];
  const double score = side.power() * side.sign * trial.score[side.row];
  return {score + tau * marginal(whole, side).mean, tau};
}

}  // namespace bayeslogit
