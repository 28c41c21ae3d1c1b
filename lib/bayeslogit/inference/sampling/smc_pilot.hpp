// Adaptive tempered sequential Monte Carlo: raise β as far as the weights allow, resample, move, and repeat.
#pragma once

#include <vector>

#include "bayeslogit/inference/sampling/smc_particles.hpp"

namespace bayeslogit {

// The rungs that a population took from β = 0 to 1.
struct Path {
  std::vector<Rung> rungs;
  // From the start to each rung: the sum of the sds of the log weights' increments.
  std::vector<double> distances;

  double length() const { return distances.back(); }
  // `count` rungs at equal distances, the last at β = 1.
  std::vector<Rung> ladder(int count) const;
};

struct Pilot {
  Path path;
  std::optional<Gaussian> better_reference;  // if the particles show that the present one is off
  double evaluations = 0;
};

// Once it has spent `budget` evaluations of the gradient, it goes straight to β = 1.
Pilot run_pilot(const WhitenedPosterior& target, Stream stream, double budget, const Context& context);

}  // namespace bayeslogit
