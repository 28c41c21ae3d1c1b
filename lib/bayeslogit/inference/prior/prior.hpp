// A prior on the weights w. It is stated on coordinates γ = G·w, where |G| = 1, as independent terms.
// G and each term's scale are kept apart, and S0⁻¹ is never formed on its own. That lets the QR route keep its digits,
// and lets a term of thousands of levels cost only its length.
#pragma once

#include <span>

#include "bayeslogit/inference/prior/prior_term.hpp"

namespace bayeslogit {

class Prior {
 public:
  // Flat: ln p(w) = 0.
  Prior() = default;
  // The terms' ranges cover all coordinates. `log_constant` is what a prior on the terms' scales adds.
  Prior(const LinearMap& coordinates, std::vector<SharedPriorTerm> terms, double log_constant = 0)
      : coordinates_(coordinates), terms_(std::move(terms)), log_constant_(log_constant) {}
  // Any N(m0, S0).
  explicit Prior(const Gaussian& gaussian) : Prior(identity_map(gaussian.size()), {gaussian_term(gaussian)}) {}

  const LinearMap& coordinates() const { return coordinates_; }
  const std::vector<SharedPriorTerm>& terms() const { return terms_; }
  double log_constant() const { return log_constant_; }

  // For a later batch of an ordinal outcome: times the factor of gap_term(), on the gaps between the thresholds.
  // `earlier` is the posterior so far, of which a share is kept, and the batch has these trials in each grade.
  Prior keeping_order(const Gaussian& earlier, double kept, std::span<const double> grade_trials) const;

  bool is_proper() const { return !terms_.empty(); }
  bool is_normal() const;
  // With each other term replaced by the normal of the same scale.
  Prior as_normal() const;

  // Adds ln p(w) and its gradient, and its negative Hessian if `sum` has one.
  void add_to(Quadratic& sum, const Vector& w) const;
  // The same for a w in each column, with gradients if `sums` has room for them.
  void add_to_each(LogDensities& sums, const Matrix& weights) const;
  double log_density(const Vector& w) const;

  // U·G·x for each column x: from changes of w to changes of every term's u.
  Matrix standardise(const Matrix& columns) const;

 private:
  LinearMap coordinates_;
  std::vector<SharedPriorTerm> terms_;
  double log_constant_ = 0;
  LinearMap gaps_;
  SharedPriorTerm gap_term_;
};

// From weights that end in `count` distances d1 < d2 < … (likelihood/ordinal.cpp) to the gaps d1, d2 − d1, ….
LinearMap threshold_gaps(Index size, Index count);

}  // namespace bayeslogit
