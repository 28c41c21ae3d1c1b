#pragma once

#include "bayeslogit/inference/rows/row_block.hpp"
#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

// Products of one block's design matrix with many weight vectors.
class BatchProducts {
 public:
  explicit BatchProducts(const RowBlock& block)
      : block_(block), rows_(static_cast<Index>(block.rows)), dense_(room(rows_, std::ssize(block.dense))) {
    for (Index j = 0; j < dense_.cols(); ++j) {
      dense_.col(j) = Eigen::ArrayXd::Map(block.dense[j].values, rows_) - block.dense[j].centre;
    }
  }

  // out = Φ·weights + offset, padded.
  void linear_predictors(const Eigen::Ref<const Matrix>& weights, Eigen::Ref<Matrix> out) const {
    out.setZero();
    if (block_.offset) out.topRows(rows_).colwise() = Vector::Map(block_.offset, rows_);
    add_product(out, 1, dense_, weights.bottomRows(dense_.cols()));
    for (Index j = 0; j < weights.cols(); ++j) {
      for (const CodedFeature& feature : block_.coded) {
        for (Index n = 0; n < rows_; ++n) out(n, j) += feature.value[n] * weights(feature.index[n], j);
      }
    }
  }

  // sums += Φᵀ·values
  void add_transposed(const Eigen::Ref<const Matrix>& values, Eigen::Ref<Matrix> sums) const {
    add_product(sums.bottomRows(dense_.cols()), 1, dense_.transpose(), values.topRows(rows_));
    for (Index j = 0; j < sums.cols(); ++j) {
      for (const CodedFeature& feature : block_.coded) {
        for (Index n = 0; n < rows_; ++n) sums(feature.index[n], j) += feature.value[n] * values(n, j);
      }
    }
  }

 private:
  static Eigen::Map<Matrix> room(Index rows, Index columns) {
    thread_local std::vector<double> storage;
    storage.resize(std::max(storage.size(), static_cast<std::size_t>(rows * columns)));
    return {storage.data(), rows, columns};
  }

  const RowBlock& block_;
  Index rows_;
  Eigen::Map<Matrix> dense_;
};

}  // namespace bayeslogit
