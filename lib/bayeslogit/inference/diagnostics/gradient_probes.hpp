#pragma once

#include <optional>
#include "bayeslogit/inference/diagnostics/posterior_moments.hpp"
#include "bayeslogit/inference/laplace/problem.hpp"

namespace bayeslogit {

// The next terms of the expansion about the mode, for any likelihood. Only the log posterior's gradient g is needed.
//
// In coordinates where Laplace's Gaussian is standard, let T and F be the third and fourth derivatives. For a probe z,
//
//   e = (g(z) + g(−z)) / 2 = T(z, z) / 2          o = (g(z) − g(−z)) / 2 + z = F(z, z, z) / 6
//
// If the probes have the first four moments of a standard normal, then
//
//   the mean moves by             δ = E[e]
//   a unit vector q has variance  1 + Var[qᵀe] + E[qᵀo · qᵀz], with o taken about δ
//   the log evidence gains        E[zᵀo]/4 + ‖δ‖²/2 + tr Var[e]/6
//
// Probes come in threes, and each coordinate is ±√3 in one of the three and 0 in the others. A single three is then
// exact for diagonal tensors, which the levels of a categorical column nearly make.

// A log density, with its gradient at each column of a matrix.
struct ProbedDensity {
  std::function<LogDensities(const Matrix& points)> at_each;
  double cycles = 0;     // for one gradient
  Index integrated = 0;  // so many of the first coordinates are integrated out of it, and are not probed
};

// The arguments must outlive it.
ProbedDensity probed_posterior(const Problem& problem, const Context& context);

// What the probes may cost if they only check a fit.
inline constexpr double trivial_probe_cycles = 6e7;

// `own` are Laplace's moments. Empty if even short probes leave the posterior's support. The seed is fixed, and the
// remainder includes the probes' noise.
std::optional<Expansion> expand_by_gradients(const ProbedDensity& density, const Gaussian& laplace,
                                             const LinearMap& quantities, const PosteriorMoments& own,
                                             const Context& context, double cycles = trivial_probe_cycles);

// δ alone, by short probes, so that it is near the derivative's. It is 0 where they leave the support.
Vector mean_shift_by_gradients(const Problem& problem, const Gaussian& laplace, const Context& context);

}  // namespace bayeslogit
