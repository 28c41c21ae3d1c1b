// The design-based posterior (Williams and Savitsky, "Bayesian uncertainty estimation under complex sampling").
//
// Let s_hc be the sum of the weighted scores of cluster c in stratum h, which has n_h clusters. With the mode and A of
// the weighted likelihood,
//
//   J = Σ_h n_h / (n_h − 1) Σ_c (s_hc − s̄_h)(s_hc − s̄_h)ᵀ        V = A⁻¹ (J + S0⁻¹) A⁻¹
//
// The posterior is a multivariate t about the mode, with the scale V and clusters − strata degrees of freedom.
// A stratum with one cluster has no mean of its own, and is centred at that of all clusters.
#pragma once

#include <span>

#include "bayeslogit/inference/laplace/posterior.hpp"
#include "bayeslogit/inference/laplace/problem.hpp"
#include "bayeslogit/inference/studies/sample_design.hpp"

namespace bayeslogit {

// Writes the cluster of each row of a block or, where each row is a cluster, its stratum. Threads may call it at once.
using RowClusters = std::function<void(std::size_t block, std::span<std::int32_t> out)>;

// J at w, in one pass. It holds a cluster's sum only from its first row to its last.
Matrix score_covariance(const RowSource& rows, const Likelihood& likelihood, const Vector& w,
                        const SampleDesign& design, const RowClusters& clusters_of, const Context& context);

struct Sandwich {
  Posterior posterior;  // without a covariance if V is singular
  Vector score_ratios;  // the diagonal of J + S0⁻¹ over that of A; near 0 where one cluster alone informs a weight
};

Sandwich sandwich(const Problem& problem, const Gaussian& laplace, const SampleDesign& design,
                  const RowClusters& clusters_of, const Context& context);

}  // namespace bayeslogit
