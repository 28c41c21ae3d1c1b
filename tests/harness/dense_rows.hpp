#pragma once

#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/math/logistic.hpp"
#include "bayeslogit/support/optimize/log_density.hpp"

namespace bayeslogit::testing {

// All rows as one dense matrix, with the textbook's likelihood.
struct DenseRows {
  explicit DenseRows(const RowSource& rows)
      : features(rows.row_count(), rows.shape().size()),
        events(features.rows()),
        trials(features.rows()),
        offset(Vector::Zero(features.rows())) {
    BlockScratch scratch;
    Index first = 0;
    for (std::size_t i = 0; i < rows.block_count(); ++i) {
      const RowBlock& block = rows.block(i, scratch);
      const auto count = static_cast<Index>(block.rows);
      features.middleRows(first, count) = design_matrix(block);
      events.segment(first, count) = Vector::Map(block.events, count);
      trials.segment(first, count) = Vector::Map(block.trials, count);
      if (block.offset) offset.segment(first, count) = Vector::Map(block.offset, count);
      first += count;
    }
  }

  Quadratic likelihood(const Vector& w) const {
    const Vector a = features * w + offset;
    Vector residual(a.size());
    Vector weight(a.size());
    double value = 0;
    for (Index n = 0; n < a.size(); ++n) {
      value += events[n] * log_sigmoid(a[n]) + (trials[n] - events[n]) * log_sigmoid(-a[n]);
      residual[n] = events[n] - trials[n] * sigmoid(a[n]);
      weight[n] = trials[n] * sigmoid(a[n]) * sigmoid(-a[n]);
    }
    return {value, features.transpose() * residual,
            dense_precision(features.transpose() * weight.asDiagonal() * features)};
  }

  Matrix features;
  Vector events;
  Vector trials;
  Vector offset;
};

// Uses it up.
inline Matrix negative_hessian_of(const Quadratic& local) {
  return std::move(*local.negative_hessian).dense().selfadjointView<Eigen::Lower>();
}

}  // namespace bayeslogit::testing
