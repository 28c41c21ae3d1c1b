// Prior scales that maximise the Laplace evidence E (empirical Bayes).
//
// Let u be the weights in units of their prior, so that u ~ N(0, I), C its posterior covariance, and R = I − C what the
// data determine. For the weights k that share a scale s, with δ the shift of expansion.hpp in the same units,
//
//   ∂E/∂ln s = ‖uk‖² − tr Rkk + 2 ukᵀδk
//
// The first two terms are MacKay's; the third is there because A moves with the mode. Fisher scoring on the variances,
// whose information is ½‖Rkl‖², reaches a variance of 0 in one step where MacKay's iteration only creeps towards it.
#pragma once

#include "bayeslogit/inference/laplace/laplace.hpp"
#include "bayeslogit/inference/prior/prior.hpp"

namespace bayeslogit {

inline constexpr double least_learned_scale = 1e-5;  // at which a term is switched off
inline constexpr double greatest_learned_scale = 100;

struct LearnedScale {
  std::vector<std::size_t> terms;  // those that share it
  double start = 1;
  // If so, it never falls below its start, and the prior's constant is −ln(s / start).
  bool only_widens = false;
};

// A family of normal priors.
struct Hyperparameters {
  std::vector<LearnedScale> scales;
  std::function<Prior(const Vector& scales)> prior_at;
  double least_gain = 0;  // in the log evidence, for which another fit is worth making
};

// The Laplace approximation of one model, with or without groups, under a prior that can be changed.
class LaplaceFit {
 public:
  virtual ~LaplaceFit() = default;

  virtual const Prior& prior() const = 0;
  virtual const Approximation& laplace() const = 0;
  // `known` is what laplace() gave under this prior before, if it is not null.
  virtual void refit(Prior prior, const Approximation* known) = 0;
  virtual Vector mean_shift() const = 0;
  // Two evidences that are closer than this cannot be told apart.
  virtual double resolution() const = 0;
};

struct LearnedScales {
  Vector scales;
  bool converged = true;
  int iterations = 0;  // of the fits on the way
};

// `fit` begins under the starting scales, and ends under the best.
LearnedScales learn_scales(LaplaceFit& fit, const Hyperparameters& hyper, const Context& context);

}  // namespace bayeslogit
