// The posterior of an sd is much like a gamma distribution, whose logarithm is skewed and whose cube root is nearly
// normal (Wilson and Hilferty 1931). So where one normal or t must stand for all of θ, it is over ψ: the cube roots of
// the sds, and the correlations' coordinates as they are.
#pragma once

#include <optional>

#include "bayeslogit/inference/multilevel/hyperprior.hpp"

namespace bayeslogit {

// One value in each column.
inline Matrix cube_roots_of(const Hyperprior& hyperprior, Matrix thetas) {
  for (Index c = 0; c < thetas.rows(); ++c) {
    if (hyperprior.coordinates()[c].is_sd()) thetas.row(c) = (thetas.row(c) / 3).array().exp();
  }
  return thetas;
}

// Empty unless every root is positive.
inline std::optional<Vector> theta_of_cube_roots(const Hyperprior& hyperprior, Vector psi) {
  for (Index c = 0; c < psi.size(); ++c) {
    if (!hyperprior.coordinates()[c].is_sd()) continue;
    if (!(psi[c] > 0)) return std::nullopt;
    psi[c] = 3 * std::log(psi[c]);
  }
  return psi;
}

// dψ/dθ, which is diagonal.
inline Vector cube_root_slopes(const Hyperprior& hyperprior, Vector theta) {
  for (Index c = 0; c < theta.size(); ++c)
    theta[c] = hyperprior.coordinates()[c].is_sd() ? std::exp(theta[c] / 3) / 3 : 1;
  return theta;
}

}  // namespace bayeslogit
