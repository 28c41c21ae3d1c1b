// Particles on the path of densities q^(1 − β)·p^β, from the proposal q at β = 0 to the posterior p at β = 1.
#pragma once

#include "bayeslogit/inference/sampling/target.hpp"

namespace bayeslogit {

// A density on the path, with a leapfrog step that suits it.
struct Rung {
  double beta = 0;
  double step = 0;

  int leapfrog_steps() const;
};

// One batch.
struct Particles {
  Matrix z;
  LogDensities posterior;
  LogDensities proposal;

  static Particles at(const WhitenedPosterior& target, Matrix z);

  // ln(p/q). Raising β by δ adds δ times this to the log weights.
  Vector log_ratios() const { return posterior.values - proposal.values; }
  void copy(Index to, const Particles& other, Index from);

  // These leave the rung's density as it is. The first returns the mean chance of acceptance.
  double move(const WhitenedPosterior& target, const Rung& rung, Random& random);
  void stretch(const WhitenedPosterior& target, double beta, Random& random);
};

}  // namespace bayeslogit
