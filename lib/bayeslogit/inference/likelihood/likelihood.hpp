// p(data | w), a block of rows at a time. Newton's method, the Laplace approximation, sampling and leave-one-out know
// no more of the outcome than this. Whatever needs more asks for one of the capabilities at the end.
#pragma once

#include <vector>

#include "bayeslogit/inference/rows/row_sum.hpp"

namespace bayeslogit {

class ClassLikelihood;
class RowTermModel;
class Tilting;

// The independent factors of a block's likelihood. A unit is a row with all its weight, or a matched set.
struct UnitTerms {
  enum class Upto { log_p, scores, roots };

  Vector log_p;
  Matrix scores;  // a row for each unit: its gradient in w
  Matrix roots;   // some rows r for each unit, whose Σ rᵀr is its negative Hessian
  std::vector<Index> first_roots{0};

  auto roots_of(Index unit) const {
    return roots.middleRows(first_roots[unit], first_roots[unit + 1] - first_roots[unit]);
  }
};

class Likelihood {
 public:
  virtual ~Likelihood() = default;

  // That of the weights, given that of the features.
  virtual Shape shape_for(Shape features, Index /*classes*/) const { return features; }
  // Whether P(y ≤ k) = F(threshold k − wᵀφ) for the link's F, so that the thresholds must rise. Other models of grades,
  // such as that of adjacent categories, leave them free.
  virtual bool is_cumulative() const { return false; }
  // How many of the last weights must stay in order.
  Index ordered_thresholds(const Shape& shape) const { return is_cumulative() ? shape.thresholds : 0; }

  // Adds the block's log likelihood at w, with its derivatives.
  virtual void add(const RowBlock& block, const Vector& w, RowSum& sum) const = 0;
  // The same at each column of `weights`, with gradients if `sums` has room for them.
  virtual void add_each(const RowBlock& block, const Matrix& weights, LogDensities& sums) const = 0;
  // The terms of that sum, one by one.
  virtual UnitTerms pointwise(const RowBlock& block, const Vector& w, UnitTerms::Upto upto) const = 0;

  // Over all rows.
  Quadratic at(const RowSource& rows, const Vector& w, Derivatives derivatives, const Context& context) const {
    return sum_over_rows(rows, derivatives, context,
                         [&](RowSum& sum, const RowBlock& block, std::size_t) { add(block, w, sum); });
  }

  // For predictions, risks and residuals: each row has probabilities of its own. Null for matched sets.
  virtual const ClassLikelihood* by_row() const { return nullptr; }
  // For group terms: each row depends on the features through one linear predictor.
  virtual const RowTermModel* row_term_model() const { return nullptr; }
  // For EP and the expansions: each trial is a function of that predictor alone, which can tilt a Gaussian.
  virtual const Tilting* tilting() const { return nullptr; }
};

}  // namespace bayeslogit
