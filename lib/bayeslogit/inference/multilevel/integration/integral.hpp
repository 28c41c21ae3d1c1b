// Integrates a density of θ.
//
// With one or two dimensions and cheap fits, a lattice grows from the mode as far as the density reaches. With more,
// the density is sampled through its surrogate (importance.hpp). Where even that is costly, only the lattice's axes
// grow, and the density is taken as a product along them. That is near the truth unless the data say little about two
// or more coordinates, and then the product is the surrogate. Between the points of a lattice the log density is
// interpolated, so that quantiles are smooth.
#pragma once

#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/inference/multilevel/integration/hyper_density.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit {

inline constexpr Index hyper_draws = 4000;
inline constexpr double most_surrogate_cycles = 1.5e6;  // for thousands of them

struct HyperIntegral {
  double log_mass = 0;
  Matrix draws;  // evenly spread and equally weighted, one a column, in random order
  std::vector<HyperNode> nodes;
  Vector log_weights;       // of the nodes
  bool nodes_cover = true;  // else they lie on the axes alone, and give slopes but no means
  Accuracy errors;          // of the moments of θ, and of the mass
};

// If only the mass is wanted, it takes fewer draws.
HyperIntegral integrate_hyperparameters(HyperDensity& density, Vector start, bool for_mass_only,
                                        const Context& context);

// Multiplies the density by exp(gain(θ)), which must vary little.
void tilt(HyperIntegral& integral, const std::function<double(const Vector& theta)>& gain);

}  // namespace bayeslogit
