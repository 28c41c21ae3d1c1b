// A prior on the weights w. It is stated on coordinates γ = G·w, where |G| = 1, as independent terms.
// G and each term's scale are kept apart, and S0⁻¹ is never formed on its own. That lets the QR route keep its digits,
// and lets a term of thousands of levels cost only its length.
#pragma once

#include "bayeslogit/prior/prior_term.hpp"

namespace bayeslogit {

class Prior {
 public:
  // Flat: ln p(w) = 0.
  Prior() = default;
  // The terms' ranges cover all coordinates.
  Prior(const LinearMap& coordinates, std::vector<SharedPriorTerm> terms)
      : coordinates_(coordinates), terms_(std::move(terms)) {}
  // Any N(m0, S0).
  explicit Prior(const Gaussian& gaussian) : Prior(identity_map(gaussian.size()), {gaussian_term(gaussian)}) {}

  const LinearMap& coordinates() const { return coordinates_; }
  const std::vector<SharedPriorTerm>& terms() const { return terms_; }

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
};

}  // namespace bayeslogit
