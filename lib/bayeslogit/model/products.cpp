#include "bayeslogit/model/products.hpp"

#include <algorithm>

namespace bayeslogit {
namespace {

void add_coded_pairs(const RowBlock& block, const CodedFeature& feature, const RowValues& weighted, Matrix& sum) {
  std::array<double*, block_rows> columns;
  for (std::size_t n = 0; n < block.rows; ++n) columns[n] = sum.col(feature.index[n]).data();
  const CodedFeature* const end = block.coded.data() + block.coded.size();
  for (std::size_t n = 0; n < block.rows; ++n) {
    for (const CodedFeature* other = &feature; other != end; ++other) {
      columns[n][other->index[n]] += weighted[n] * other->value[n];
    }
  }
}

}  // namespace

void multiply(const RowBlock& block, const double* w, RowValues& out) {
  std::fill_n(out.begin(), padded(block.rows), 0.0);
  for (const CodedFeature& feature : block.coded) {
    for (std::size_t n = 0; n < block.rows; ++n) out[n] += feature.value[n] * w[feature.index[n]];
  }
  kernels::add_linear(block.dense, w + block.first_dense, block.rows, out.data());
}

void log_odds(const RowBlock& block, const double* w, RowValues& out) {
  multiply(block, w, out);
  for (std::size_t n = 0; block.offset && n < block.rows; ++n) out[n] += block.offset[n];
}

void add_transposed(const RowBlock& block, const RowValues& v, double* sum) {
  // Features take turns, so that a common level does not wait for its own last addition.
  std::size_t f = 0;
  for (; f + 4 <= block.coded.size(); f += 4) {
    const std::array four{block.coded[f], block.coded[f + 1], block.coded[f + 2], block.coded[f + 3]};
    for (std::size_t n = 0; n < block.rows; ++n) {
      const double factor = v[n];
      for (const CodedFeature& feature : four) sum[feature.index[n]] += feature.value[n] * factor;
    }
  }
  for (; f < block.coded.size(); ++f) {
    const CodedFeature feature = block.coded[f];
    for (std::size_t n = 0; n < block.rows; ++n) sum[feature.index[n]] += feature.value[n] * v[n];
  }
  kernels::add_dots(block.dense, v.data(), block.rows, sum + block.first_dense);
}

void add_outer_products(const RowBlock& block, const RowValues& weights, Matrix& sum) {
  const Index first = block.first_dense;
  const Index dense = std::ssize(block.dense);
  if (dense > 0) kernels::add_gram(block.dense, weights.data(), block.rows, &sum(first, first), sum.rows());
  if (block.coded.empty()) return;

  thread_local Matrix dense_rows;
  dense_rows.resize(dense, block_rows);
  for (Index j = 0; j < dense; ++j) {
    for (std::size_t n = 0; n < block.rows; ++n) dense_rows(j, n) = block.dense[j].values[n] - block.dense[j].centre;
  }
  RowValues weighted;
  for (const CodedFeature& feature : block.coded) {
    for (std::size_t n = 0; n < block.rows; ++n) weighted[n] = weights[n] * feature.value[n];
    add_coded_pairs(block, feature, weighted, sum);
    for (std::size_t n = 0; n < block.rows; ++n) {
      sum.col(feature.index[n]).tail(dense) += weighted[n] * dense_rows.col(n);
    }
  }
}

Matrix design_matrix(const RowBlock& block, const Shape& shape) {
  const auto rows = static_cast<Index>(block.rows);
  Matrix matrix = Matrix::Zero(rows, shape.size());
  for (const CodedFeature& feature : block.coded) {
    for (Index n = 0; n < rows; ++n) matrix(n, feature.index[n]) += feature.value[n];
  }
  for (Index j = 0; j < shape.dense_size; ++j) {
    matrix.col(shape.coded_size + j) = Eigen::ArrayXd::Map(block.dense[j].values, rows) - block.dense[j].centre;
  }
  return matrix;
}

double slope_cost(const Shape& shape) { return 20.0 + 2.0 * shape.dense_size + 6.0 * shape.coded_features; }

double curvature_cost(const Shape& shape) {
  const auto dense = static_cast<double>(shape.dense_size);
  const auto coded = static_cast<double>(shape.coded_features);
  return slope_cost(shape) + dense * (1 + dense / 14) + coded * (2 * coded + dense);
}

}  // namespace bayeslogit
