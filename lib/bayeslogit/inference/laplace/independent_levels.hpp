// A stand-in for A where categorical columns have many levels. It needs no M × M matrix, and comes with the gradient
// for little more than the gradient's cost. It only guides the search for the mode.
//
// It is the A that the rows would have if, under their weights W, each categorical column were independent of all other
// columns. Let level j have the weight dj = ΣW over its rows, and the share mj of all rows' weight. Centring its
// indicator at mj then leaves one block of A for each categorical column and one for the dense columns. With the
// prior's precision p, a categorical block has about the inverse
//
//   diag(1 / (dj + p)) + 11ᵀ / (d0 + p)
//
// where level 0 is the reference. That is the covariance of contrasts between independent levels.
#pragma once

#include "bayeslogit/inference/laplace/problem.hpp"

namespace bayeslogit {

class IndependentLevels {
 public:
  // Whether the outcome is binomial and every coded feature is a main effect with the default kind of prior.
  static bool suits(const Problem& problem);

  // Takes one pass over the problem's rows.
  IndependentLevels(const Problem& problem, const OneHotRows& one_hot, const Vector& w, const Context& context);

  // The log posterior at w, with its gradient. These are exact.
  Quadratic& local() { return local_; }
  // About A⁻¹g. It is not finite if the dense columns' block has no factor.
  Vector solve(Vector gradient) const;

 private:
  const Prior* prior_;
  Quadratic local_;
  Vector level_weights_;  // d
  double all_weight_;
  std::optional<Cholesky> dense_;
};

}  // namespace bayeslogit
