// The Laplace approximation (Bishop, Pattern Recognition and Machine Learning, 4.4). For a density f with mode z0:
//
//   A    = −∇∇ ln f(z0), which must be positive definite
//   q(z) = N(z | z0, A⁻¹)
//   ln Z ≈ ln f(z0) + (M/2) ln 2π − ½ ln|A|
#pragma once

#include "bayeslogit/support/linalg/gaussian.hpp"
#include "bayeslogit/support/optimize/newton.hpp"

namespace bayeslogit {

// A Gaussian that stands for a density f, with an estimate of ln ∫ f.
struct Approximation {
  Gaussian gaussian;
  double log_normaliser = 0;
  int iterations = 0;
};

// Throws an Error of Fault::fit unless it finds a maximum.
Approximation laplace_approximation(const LogDensity& density, Vector start, const NewtonOptions& options = {},
                                    const Context& context = Context::serial());

}  // namespace bayeslogit
