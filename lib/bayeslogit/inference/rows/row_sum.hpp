// The sum over rows from which Newton's method and EP both take their steps.
#pragma once

#include <optional>
#include "bayeslogit/inference/rows/row_block.hpp"
#include "bayeslogit/support/linalg/class_pairs.hpp"
#include "bayeslogit/support/optimize/log_density.hpp"

namespace bayeslogit {

// A log density that is a sum of terms fn(an), one for each row's linear predictor an = wᵀφn + on.
class RowSum {
 public:
  RowSum(const Shape& shape, Derivatives derivatives);
  // With a zero A of any kind, or with none.
  RowSum(Index size, std::unique_ptr<Precision> zero) : sum_{0, Vector::Zero(size), std::move(zero)} {}

  // With scores fn′ and weights −fn″, the gradient gains Σ score·φ and the negative Hessian Σ weight·φφᵀ.
  void add(const FeatureBlock& block, double value, const RowValues& scores, const RowValues& weights);

  // The same piece by piece, for a likelihood that is no function of one linear predictor.
  void add_value(double value) { sum_.value += value; }
  // Σ score·φ goes to every `stride`-th weight from `first`.
  void add_scores(const FeatureBlock& block, const RowValues& scores, Index first = 0, Index stride = 1);
  void add_gradient(Index first, const Vector& part);
  bool wants_curvature() const { return sum_.negative_hessian || class_pairs_; }
  // Σ weight·φφᵀ, in the log-odds of class c against the earlier class d. A binary outcome has only that of 1 against
  // 0.
  void add_curvature(const FeatureBlock& block, const RowValues& weights, Index c = 1, Index d = 0);

  void merge(const RowSum& other);
  void sum_over(const Communicator& ranks);
  void clear();
  Quadratic result() &&;

 private:
  Quadratic sum_;
  std::optional<ClassPairSums> class_pairs_;  // stands in for the negative Hessian where there are several predictors
  // Stands in for the gradient on the QR route, where its terms cancel just as those of A do.
  Eigen::Matrix<long double, Eigen::Dynamic, 1> precise_gradient_;
};

using AddBlock = std::function<void(RowSum& sum, const RowBlock& block, std::size_t index)>;

// A fold, with no more copies of a large A than are needed and than memory holds.
Quadratic sum_over_rows(const RowSource& rows, Derivatives derivatives, const Context& context, const AddBlock& add);

// The features' weights, with one column for each linear predictor.
inline Matrix by_predictor(const Eigen::Ref<const Vector>& w, Index features, Index predictors) {
  return Matrix::Map(w.data(), predictors, features).transpose();
}

// max |Δan| / (1 + |an|), for a step from w.
double largest_predictor_change(const RowSource& rows, const Vector& w, const Vector& step, const Context& context);

}  // namespace bayeslogit
