// The sum over rows from which Newton's method and EP both take their steps.
#pragma once

#include "bayeslogit/optimize/log_density.hpp"
#include "bayeslogit/rows/row_block.hpp"

namespace bayeslogit {

// A log density that is a sum of terms fn(an), one for each row's linear predictor an = wᵀφn + on.
class RowSum {
 public:
  RowSum(const Shape& shape, Derivatives derivatives);
  // With a zero A of any kind, or with none.
  RowSum(Index size, std::unique_ptr<Precision> zero) : sum_{0, Vector::Zero(size), std::move(zero)} {}

  // With scores fn′ and weights −fn″, the gradient gains Σ score·φ and the negative Hessian Σ weight·φφᵀ.
  void add(const FeatureBlock& block, double value, const RowValues& scores, const RowValues& weights);

  void merge(const RowSum& other);
  void sum_over(const Communicator& ranks);
  void clear();
  Quadratic result() &&;

 private:
  Quadratic sum_;
  // Stands in for the gradient on the QR route, where its terms cancel just as those of A do.
  Eigen::Matrix<long double, Eigen::Dynamic, 1> precise_gradient_;
};

using AddBlock = std::function<void(RowSum& sum, const RowBlock& block, std::size_t index)>;

// A fold, with no more copies of a large A than are needed and than memory holds.
Quadratic sum_over_rows(const RowSource& rows, Derivatives derivatives, const Context& context, const AddBlock& add);

// max |Δan| / (1 + |an|), for a step from w.
double largest_predictor_change(const RowSource& rows, const Vector& w, const Vector& step, const Context& context);

}  // namespace bayeslogit
