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

#include "bayeslogit/inference/laplace.hpp"
#include "bayeslogit/inference/problem.hpp"

namespace bayeslogit {

inline constexpr double least_learned_scale = 1e-5;  // at which a term is switched off
inline constexpr double greatest_learned_scale = 100;

// A family of normal priors.
struct Hyperparameters {
  std::vector<std::vector<std::size_t>> terms;  // those that share each scale
  Vector scales;                                // where the search starts
  std::function<Prior(const Vector& scales)> prior_at;
};

struct LearnedScales {
  Vector scales;
  bool converged = false;
  Approximation laplace;  // under those scales
};

LearnedScales learn_scales(const RowSource& rows, const Likelihood& likelihood, const Hyperparameters& hyper,
                           Vector start, const Context& context);

}  // namespace bayeslogit
