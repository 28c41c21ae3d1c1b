#include "bayeslogit/support/linalg/dense_row_variances.hpp"

#include <algorithm>
#include <utility>

#include "bayeslogit/support/linalg/coded_loops.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {

DenseRowVariances::DenseRowVariances(const Matrix& inverse_lower, const Shape& shape, const Context& context)
    : dense_size_(shape.dense_size),
      coded_covariance_(lower_gram(inverse_lower.topLeftCorner(shape.coded_size, shape.coded_size), context)),
      cross_(Matrix::Zero((dense_size_ + 3) / 4 * 4, shape.coded_size)),
      triangle_(Matrix::Zero(dense_size_, cross_.rows())) {
  cross_.topRows(dense_size_) = inverse_lower.bottomLeftCorner(dense_size_, shape.coded_size);
  triangle_.leftCols(dense_size_) = inverse_lower.bottomRightCorner(dense_size_, dense_size_).transpose();
}

void DenseRowVariances::extend(const LinearMap& map) {
  const LinearMap coded = map.topLeftCorner(map.rows() - dense_size_, map.cols() - dense_size_);
  cross_ = (cross_ * coded.transpose()).eval();
  for (int side = 0; side < 2; ++side) {
    const Matrix half = coded_covariance_ * coded.transpose();
    coded_covariance_ = half.transpose();
  }
}

void DenseRowVariances::roughen(double bound) {
  if (coded_covariance_.size() > 0 || !(bound * triangle_.lpNorm<Eigen::Infinity>() < 1e17)) return;
  rough_triangle_ = std::exchange(triangle_, {}).cast<float>();
}

void DenseRowVariances::operator()(const FeatureBlock& block, RowValues& variance) const {
  const auto rows = static_cast<Index>(padded(block.rows));
  std::fill_n(variance.begin(), rows, 0.0);
  if (rough_triangle_.size() > 0)
    return kernels::add_rough_squared_norms(block.dense, rough_triangle_.data(), block.rows, variance.data());
  if (block.coded.empty()) {
    return kernels::add_squared_norms(block.dense, triangle_.data(), nullptr, block.rows, variance.data());
  }
  thread_local Matrix shift;  // T21·c
  shift.setZero(rows, cross_.rows());
  if (is_cheaper_dense(block.shape())) {
    const Matrix& coded = dense_coded_part(block);
    add_product(shift, 1, coded, cross_.transpose());
    const Matrix image = product(coded, coded_covariance_);
    for (Index j = 0; j < coded.cols(); ++j)
      Vector::Map(variance.data(), rows) += image.col(j).cwiseProduct(coded.col(j));
  } else {
    look_up_coded(block, variance, shift);
  }
  for (Index n = 0; n < rows; ++n) variance[n] = std::max(variance[n], 0.0);
  kernels::add_squared_norms(block.dense, triangle_.data(), shift.data(), block.rows, variance.data());
}

void DenseRowVariances::look_up_coded(const FeatureBlock& block, RowValues& variance, Matrix& shift) const {
  const std::size_t rows = block.rows;
  std::array<const double*, block_rows> columns;
  for (std::span<const CodedFeature> later = block.coded; !later.empty();) {
    const CodedFeature feature = later.front();
    later = later.subspan(1);
    RowValues sums;
    for (std::size_t n = 0; n < rows; ++n) {
      columns[n] = coded_covariance_.col(feature.index[n]).data();
      sums[n] = feature.value[n] * columns[n][feature.index[n]] / 2;
    }
    for_entries_in(columns, later, rows, [&](std::size_t n, const auto& others) {
      double sum = sums[n];
      for (const CodedFeature& other : others) sum += other.value[n] * columns[n][other.index[n]];
      sums[n] = sum;
    });
    for (std::size_t n = 0; n < rows; ++n) variance[n] += 2 * feature.value[n] * sums[n];
  }

  for (std::size_t n = 0; n < rows; ++n) {
    for (Index j = 0; j < cross_.rows(); j += 4) {
      Eigen::Vector4d sum = Eigen::Vector4d::Zero();
      for (const CodedFeature& feature : block.coded)
        sum += feature.value[n] * cross_.col(feature.index[n]).segment<4>(j);
      shift.row(static_cast<Index>(n)).segment<4>(j) = sum;
    }
  }
}

}  // namespace bayeslogit
