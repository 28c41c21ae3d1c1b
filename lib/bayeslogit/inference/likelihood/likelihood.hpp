// p(data | w), a block of rows at a time. Newton's method, the Laplace approximation and sampling know no more of the
// outcome than this.
#pragma once

#include "bayeslogit/inference/rows/row_sum.hpp"

namespace bayeslogit {

class BinomialLikelihood;
class ClassLikelihood;
class RowTermModel;

class Likelihood {
 public:
  virtual ~Likelihood() = default;

  // Adds the block's log likelihood at w, with its derivatives.
  virtual void add(const RowBlock& block, const Vector& w, RowSum& sum) const = 0;
  // The same at each column of `weights`, with gradients if `sums` has room for them.
  virtual void add_each(const RowBlock& block, const Matrix& weights, LogDensities& sums) const = 0;

  // Null unless each row counts events in trials, as EP and the checks suppose.
  virtual const BinomialLikelihood* binomial() const { return nullptr; }
  // Null unless each row has one of several classes.
  virtual const ClassLikelihood* classes() const { return nullptr; }
  // Null unless each row has one linear predictor, as group terms need.
  virtual const RowTermModel* row_term_model() const { return nullptr; }
  // Whether its factors are strata, and not rows.
  virtual bool is_matched() const { return false; }

  // Over all rows.
  Quadratic at(const RowSource& rows, const Vector& w, Derivatives derivatives, const Context& context) const {
    return sum_over_rows(rows, derivatives, context,
                         [&](RowSum& sum, const RowBlock& block, std::size_t) { add(block, w, sum); });
  }
};

}  // namespace bayeslogit
