// The entries of A⁻¹ at the places where its factor L has entries, which are all that the training rows' variances
// need. They follow from the last column to the first, by Takahashi's recursion. With l the column j of L over its
// diagonal d,
//
//   A⁻¹[i, j] = δij / d² − Σ over k > j of A⁻¹[i, k]·l[k]
#pragma once

#include <optional>

#include "bayeslogit/support/linalg/blocked/blocked_covariance.hpp"
#include "bayeslogit/support/linalg/dense_row_variances.hpp"

namespace bayeslogit {

class SelectedInverse final : public RowVariances {
 public:
  SelectedInverse(const SharedBlockedCovariance& factor, const Context& context)
      : SelectedInverse(factor, factor->core().inverse_lower(context), context) {}

  // Any entry. One outside the pattern takes a step of the recursion.
  double at(Index i, Index j) const;

  // Serves rows whose coefficients are `map` times the posterior's. The map leaves the dense ones as they are.
  void extend(const LinearMap& map) { extension_ = map; }

  void operator()(const FeatureBlock& block, RowValues& variances) const override;

 private:
  SelectedInverse(SharedBlockedCovariance factor, const Matrix& inverse_core, const Context& context);
  double outside_pattern(Index row, Index column) const;
  const double* with_dense(Index coded) const;  // the covariances of one coefficient with the dense features'

  SharedBlockedCovariance factor_;
  const BlockedPattern& pattern_;
  Matrix core_;
  Vector values_;  // of the sparse columns
  DenseRowVariances dense_variances_;
  std::optional<LinearMap> extension_;
};

inline double SelectedInverse::at(Index i, Index j) const {
  const Index column = std::min(i, j);
  const Index row = std::max(i, j);
  const Index core_start = pattern_.core_start();
  if (column >= core_start) return core_(row - core_start, column - core_start);
  if (row == column) return values_[pattern_.starts[column]];
  if (pattern_.size - row <= pattern_.dense_size) return values_[pattern_.starts[column + 1] - (pattern_.size - row)];
  const Index place = pattern_.find(row, column);
  return pattern_.rows[place] == row ? values_[place] : outside_pattern(row, column);
}

}  // namespace bayeslogit
