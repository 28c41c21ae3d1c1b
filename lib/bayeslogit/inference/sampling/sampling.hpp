// The exact posterior and evidence, up to a Monte Carlo error that is reported: importance sampling from a
// heavy-tailed proposal around a Gaussian approximation and, where that is not enough, tempered sequential Monte Carlo.
#pragma once

#include <cstdint>

#include <optional>
#include "bayeslogit/inference/laplace/problem.hpp"

namespace bayeslogit {

inline constexpr double target_ess = 4000;
inline constexpr double target_log_evidence_se = 0.01;
inline constexpr Index kept_draws = 4000;

struct SamplingTarget {
  double ess = target_ess;
  double log_evidence_se = target_log_evidence_se;
};

struct ChainDiagnostics {
  double r_hat = 0;
  int divergences = 0;
};

struct SamplingSummary {
  double ess = 0;       // effective sample size
  double pareto_k = 0;  // the shape of the weights' tail: above 0.7 their averages are not to be trusted
  double log_evidence_se = 0;
  bool tempered = false;
  bool reached_target = false;
  std::optional<ChainDiagnostics> chains;  // of Markov chains, which have no Pareto k

  // Short of the target is only noisy. This is past the usual limits of trust.
  bool is_unreliable() const { return ess < 100 || (chains ? chains->r_hat > 1.05 : pareto_k > 1); }
};

struct SampledPosterior {
  Gaussian moments;  // of all weighted draws
  Matrix draws;      // one in each of `kept_draws` columns, equally weighted and in random order
  double log_evidence = 0;
  SamplingSummary summary;
};

enum class SamplingRoute { automatic, tempered };

// `start` is the best Gaussian at hand: EP's, or Laplace's under a Student-t prior. The prior must be proper.
// The result depends on the seed, and not on the number of threads.
SampledPosterior sample_posterior(const Problem& problem, const Gaussian& start, std::uint64_t seed,
                                  const Context& machine, SamplingRoute route = SamplingRoute::automatic,
                                  const SamplingTarget& target = {});

}  // namespace bayeslogit
