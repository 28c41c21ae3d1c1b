#pragma once

#include "bayeslogit/inference/multilevel/nested_approximation.hpp"
#include "bayeslogit/inference/multilevel/surrogate.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit {

// The coordinates in which a multilevel posterior is sampled.
//
// The surrogate of an approximation gives a Gaussian
// N(μ(θ), (LLᵀ)⁻¹) over the weights for every θ, and the sampler moves z = Lᵀ(w − μ). Then z is nearly standard normal
// and nearly independent of θ, whether the data say much about each level or little. The exact density is
//
//   p(data, θ, z) = N(z | 0, I)·exp(excess(θ, z))

class Transport {
 public:
  Transport(const MultilevelProblem& problem, const Hyperprior& hyperprior, const ConditionalFit& typical);

  // All that depends on θ alone.
  struct Frame {
    Vector theta;
    std::shared_ptr<const ConditionalPosterior> posterior;
    SharedBlockedCovariance covariance;
    Vector shift;  // Lᵀμ
    double log_constant = 0;
  };
  // Empty where θ is so extreme that A has no factor.
  std::optional<Frame> frame(const Vector& theta) const;

  struct Point {
    Vector z;
    Vector weights;
    double excess = 0;
    Vector gradient;  // of the excess
  };
  static Point point(const Frame& frame, Vector z);

  // Metropolis steps of θ that hold the weights still, and so need no likelihood. They help most where holding z still
  // helps least: when the levels' posteriors are far from Gaussian (Yu and Meng 2011).
  Vector step_given_weights(Vector theta, const Vector& weights, Random& random) const;

  Index size() const { return surrogate_.size(); }

 private:
  const MultilevelProblem& problem_;
  const Hyperprior& hyperprior_;
  Surrogate surrogate_;
};

struct HamiltonianMove {
  double acceptance = 0;  // its chance
  bool diverged = false;
};

// One step of Hamiltonian Monte Carlo on N(z | 0, I)·exp(β·excess). The normal's part of the motion is an exact
// rotation, so only the excess limits the size of a step (Shahbaba et al. 2014).
HamiltonianMove hamiltonian_move(const Transport::Frame& frame, double beta, double step, int steps,
                                 Transport::Point& point, Random& random);

// A Student-t around the approximate posterior of θ.
class ThetaProposal {
 public:
  explicit ThetaProposal(const Matrix& draws);

  Vector draw(Random& random) const { return near(mean_, 1, 0, random); }
  // A Crank–Nicolson step, which leaves the t as it is. With a `boldness` of 1 it forgets almost all of θ.
  Vector step(const Vector& theta, double boldness, Random& random) const {
    return near(theta, boldness, mean_.size(), random);
  }
  double log_density(const Vector& theta) const;
  const Vector& mean() const { return mean_; }

 private:
  static constexpr double degrees = 6;
  Vector near(const Vector& theta, double boldness, Index seen, Random& random) const;

  Vector mean_;
  Cholesky root_;
};

}  // namespace bayeslogit
