// A precision matrix that is sparse in the levels of group terms. Only its lower triangle is kept.
#pragma once

#include <functional>

#include "bayeslogit/support/linalg/blocked/pattern.hpp"
#include "bayeslogit/support/linalg/precision.hpp"

namespace bayeslogit {

class BlockedCovariance;

class BlockedPrecision final : public Precision {
 public:
  explicit BlockedPrecision(SharedPattern pattern);  // A = 0
  BlockedPrecision(SharedPattern pattern, Vector values, Matrix core)
      : pattern_(std::move(pattern)), values_(std::move(values)), core_(std::move(core)) {}

  // The pattern must have room for all that is added.
  void add(const FeatureBlock& block, const RowValues& weights) override;
  // These two are over the last weights, which are the fixed effects.
  void add(const PriorCurvature& term) override;
  void add(const Covariance& other, double scale) override;
  // Adds `block` to the diagonal `count` times in a row, from the weight `start` on.
  void add_diagonal_blocks(Index start, Index count, const Eigen::Ref<const Matrix>& block);
  void add_to_last(const Matrix& lower_triangle);

  double& at(Index row, Index column);  // on or below the diagonal
  double at(Index row, Index column) const { return const_cast<BlockedPrecision&>(*this).at(row, column); }
  void for_each_entry(const std::function<void(Index row, Index column, double value)>& visit) const;
  Vector operator*(const Vector& x) const;

  void merge(const Precision& other) override;
  void sum_over(const Communicator& ranks) override;
  void scale(double factor) override;
  void clear() override { scale(0); }

  // `amend` may change the factor's sparse columns, once they have been eliminated.
  std::shared_ptr<const BlockedCovariance> blocked_factor(const Context& context,
                                                          const std::function<void(Vector& values)>& amend = {}) &&;
  SharedCovariance factor(const Context& context) && override;
  Matrix dense() && override;

 private:
  SharedPattern pattern_;
  Vector values_;  // of the sparse columns
  Matrix core_;
};

// Adds sign·l·lᵀ to the later sparse columns, where l is what lies below the diagonal of this one.
void update_later_columns(const BlockedPattern& pattern, Index column, double sign, Vector& values);

}  // namespace bayeslogit
