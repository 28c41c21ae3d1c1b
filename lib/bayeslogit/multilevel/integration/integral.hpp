// Integrates a density of θ, from its values on a lattice.
//
// With few dimensions and cheap fits, the lattice grows from the mode as far as the density reaches. Otherwise only its
// axes do, and the density is taken as a product along them. That is near the truth unless the data say little about
// two or more coordinates. Between the points the log density is interpolated, so that quantiles are smooth.
#pragma once

#include "bayeslogit/multilevel/integration/lattice.hpp"

namespace bayeslogit {

inline constexpr Index hyper_draws = 4000;

struct HyperIntegral {
  Lattice lattice;
  bool is_full_grid = false;
  bool is_rough = false;  // a product was assumed where that is doubtful
  double log_mass = 0;
  Matrix draws;  // evenly spread and equally weighted, one a column, in random order
};

HyperIntegral integrate_hyperparameters(HyperDensity& density, Vector start);

}  // namespace bayeslogit
