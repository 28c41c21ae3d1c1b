// The two densities that sampling joins. Both are stated on z = Lᵀ(w − mean), where N(mean, (LLᵀ)⁻¹) is a Gaussian
// near the posterior, so that all directions have about the same scale however ill-conditioned the design is.
#pragma once

#include <array>

#include "bayeslogit/inference/laplace/problem.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit {

enum class Gradients { without, with };

// A mixture of two spherical Student-ts. Most of it is as like a standard normal as M dimensions need. The rest has
// tails as heavy as the prior's, which keeps the weights in bounds where the data say little.
class Proposal {
 public:
  Proposal(Index size, const Prior& prior);

  Matrix draw(Random& random) const;  // a batch
  LogDensities at(const Matrix& z, Gradients gradients) const;

 private:
  struct Component {
    double share;
    double degrees_of_freedom;
    double log_constant;  // share included
  };

  Index size_;
  std::array<Component, 2> components_;
};

// p(data | w)·p(w) as a density of z, so that its integral is the evidence.
class WhitenedPosterior {
 public:
  WhitenedPosterior(const Problem& problem, Gaussian reference, const Context& context);  // `problem` must outlive it

  const Gaussian& reference() const { return reference_; }
  Index size() const { return reference_.size(); }
  const Proposal& proposal() const { return proposal_; }

  // Threads may call this at once, unless several ranks share the rows.
  LogDensities at(const Matrix& z, Gradients gradients) const;
  Matrix weights_at(const Matrix& z) const;
  // The Gaussian over w under which z has this mean and covariance, of which the lower triangle is read.
  std::optional<Gaussian> unwhitened(const Vector& mean, const Matrix& covariance) const;

  // Rough processor cycles for one draw, by which work is bounded.
  double cost() const { return cost(problem_->rows.shape(), problem_->rows.row_count()); }
  static double cost(const Shape& shape, std::size_t rows);

 private:
  const Problem* problem_;

  Gaussian reference_;

  Proposal proposal_;
};

}  // namespace bayeslogit
