#include "bayeslogit/inference/variance.hpp"

#include <algorithm>

namespace bayeslogit {

LogOddsVariance::LogOddsVariance(const Matrix& inverse_lower, const Shape& shape, const Context& context)
    : dense_size_(shape.dense_size),
      coded_covariance_(lower_gram(inverse_lower.topLeftCorner(shape.coded_size, shape.coded_size), context)),
      cross_(Matrix::Zero((dense_size_ + 3) / 4 * 4, shape.coded_size)),
      triangle_(Matrix::Zero(dense_size_, cross_.rows())) {
  cross_.topRows(dense_size_) = inverse_lower.bottomLeftCorner(dense_size_, shape.coded_size);
  triangle_.leftCols(dense_size_) = inverse_lower.bottomRightCorner(dense_size_, dense_size_).transpose();
}

void LogOddsVariance::extend(const LinearMap& map) {
  const LinearMap coded = map.topLeftCorner(map.rows() - dense_size_, map.cols() - dense_size_);
  cross_ = (cross_ * coded.transpose()).eval();
  for (int side = 0; side < 2; ++side) {
    const Matrix half = coded_covariance_ * coded.transpose();
    coded_covariance_ = half.transpose();
  }
}

void LogOddsVariance::operator()(const RowBlock& block, RowValues& variance) const {
  const std::size_t stride = padded(block.rows);
  std::fill_n(variance.begin(), stride, 0.0);
  if (block.coded.empty()) {
    return kernels::add_squared_norms(block.dense, triangle_.data(), nullptr, block.rows, variance.data());
  }
  thread_local std::vector<double> shift;
  shift.assign(cross_.rows() * stride, 0.0);
  const CodedFeature* const end = block.coded.data() + block.coded.size();
  Vector sum(cross_.rows());
  for (std::size_t n = 0; n < block.rows; ++n) {
    sum.setZero();
    double total = 0;
    for (const CodedFeature& feature : block.coded) {
      const double value = feature.value[n];
      const double* column = coded_covariance_.col(feature.index[n]).data();
      double others = 0;
      for (const CodedFeature* other = &feature + 1; other != end; ++other) {
        others += other->value[n] * column[other->index[n]];
      }
      total += value * (value * column[feature.index[n]] + 2 * others);
      sum += value * cross_.col(feature.index[n]);
    }
    variance[n] = std::max(total, 0.0);
    for (Index j = 0; j < dense_size_; ++j) shift[j * stride + n] = sum[j];
  }
  kernels::add_squared_norms(block.dense, triangle_.data(), shift.data(), block.rows, variance.data());
}

Vector mapped_sds(const Matrix& inverse_lower, const LinearMap& map) {
  Vector sds(map.rows());
  Vector image(map.cols());
  for (Index i = 0; i < map.rows(); ++i) {
    image.setZero();
    for (LinearMap::InnerIterator entry(map, i); entry; ++entry) {
      const Index height = image.size() - entry.col();
      image.tail(height) += entry.value() * inverse_lower.col(entry.col()).tail(height);
    }
    sds[i] = image.norm();
  }
  return sds;
}

}  // namespace bayeslogit
