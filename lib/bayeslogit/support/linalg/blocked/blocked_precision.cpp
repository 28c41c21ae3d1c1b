#include "bayeslogit/support/linalg/blocked/blocked_precision.hpp"

#include <algorithm>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/linalg/blocked/blocked_covariance.hpp"
#include "bayeslogit/support/linalg/blocked/core_products.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

// The coded features from `first` on, and the dense ones, as features of the core alone.
void add_to_core(const FeatureBlock& block, std::size_t first, Index core_start, const RowValues& weights,
                 Matrix& core) {
  thread_local std::vector<std::int32_t> indices;
  indices.resize(block.coded.size() * block_rows);
  FeatureBlock part{block.rows, {}, block.dense, block.first_dense - core_start};
  for (std::size_t f = first; f < block.coded.size(); ++f) {
    std::int32_t* const shifted = &indices[f * block_rows];
    for (std::size_t n = 0; n < block.rows; ++n)
      shifted[n] = block.coded[f].index[n] - static_cast<std::int32_t>(core_start);
    part.coded.push_back({shifted, block.coded[f].value});
  }
  add_outer_products(part, weights, core);
}

}  // namespace

BlockedPrecision::BlockedPrecision(SharedPattern pattern)
    : pattern_(std::move(pattern)),
      values_(Vector::Zero(pattern_->starts.back())),
      core_(zero_matrix(pattern_->core_size(), pattern_->core_size())) {}

void BlockedPrecision::add(const FeatureBlock& block, const RowValues& weights) {
  const BlockedPattern& pattern = *pattern_;
  const Matrix& dense = dense_features_by_row(block);
  const Index width = dense.rows();
  std::size_t f = 0;
  for (; f < block.coded.size() && block.coded[f].index[0] < pattern.core_start(); ++f) {
    const auto [index, value] = block.coded[f];
    RowValues weighted;
    for (std::size_t n = 0; n < block.rows; ++n) {
      const double factor = weighted[n] = weights[n] * value[n];
      values_[pattern.starts[index[n]]] += factor * value[n];
      double* const tail = values_.data() + pattern.starts[index[n] + 1] - width;
      const double* const features = dense.data() + n * width;
      for (Index j = 0; j < width; ++j) tail[j] += factor * features[j];
    }
    for (const CodedFeature& other : std::span(block.coded).subspan(f + 1)) {
      for (std::size_t n = 0; n < block.rows; ++n)
        values_[pattern.find(other.index[n], index[n])] += weighted[n] * other.value[n];
    }
  }
  add_to_core(block, f, pattern.core_start(), weights, core_);
}

void BlockedPrecision::add(const PriorCurvature& term) {
  const auto own = dense_precision(Matrix::Zero(term.coordinates.cols(), term.coordinates.cols()));
  own->add(term);
  add_to_last(std::move(*own).dense());
}

void BlockedPrecision::add(const Covariance& other, double scale) { add_to_last(scale * other.dense().matrix()); }

void BlockedPrecision::add_to_last(const Matrix& lower_triangle) {
  core_.bottomRightCorner(lower_triangle.rows(), lower_triangle.rows()) += lower_triangle;
}

void BlockedPrecision::add_diagonal_blocks(Index start, Index count, const Eigen::Ref<const Matrix>& block) {
  const Index side = block.rows();
  for (Index first = start; first < start + count * side; first += side) {
    for (Index j = 0; j < side; ++j) {
      // A level's effects are neighbours in a sparse column too.
      double* const diagonal =
          first < pattern_->core_start() ? &values_[pattern_->starts[first + j]] : &at(first + j, first + j);
      for (Index i = j; i < side; ++i) diagonal[i - j] += block(i, j);
    }
  }
}

double& BlockedPrecision::at(Index row, Index column) {
  const BlockedPattern& pattern = *pattern_;
  if (column >= pattern.core_start()) return core_(row - pattern.core_start(), column - pattern.core_start());
  const Index from_end = pattern.size - row;
  return values_[from_end <= pattern.dense_size ? pattern.starts[column + 1] - from_end : pattern.find(row, column)];
}

void BlockedPrecision::for_each_entry(const std::function<void(Index, Index, double)>& visit) const {
  const Index core_start = pattern_->core_start();
  for (Index c = 0; c < core_start; ++c) {
    for (Index k = pattern_->starts[c]; k < pattern_->starts[c + 1]; ++k) visit(pattern_->rows[k], c, values_[k]);
  }
  for (Index j = 0; j < core_.cols(); ++j) {
    for (Index i = j; i < core_.rows(); ++i) visit(core_start + i, core_start + j, core_(i, j));
  }
}

Vector BlockedPrecision::operator*(const Vector& x) const {
  Vector out = Vector::Zero(x.size());
  for_each_entry([&](Index row, Index column, double value) {
    out[row] += value * x[column];
    if (row != column) out[column] += value * x[row];
  });
  return out;
}

void BlockedPrecision::merge(const Precision& other) {
  values_ += static_cast<const BlockedPrecision&>(other).values_;
  core_ += static_cast<const BlockedPrecision&>(other).core_;
}

void BlockedPrecision::sum_over(const Communicator& ranks) {
  ranks.sum(std::span(values_.data(), values_.size()));
  ranks.sum(std::span(core_.data(), core_.size()));
}

void BlockedPrecision::scale(double factor) {
  values_ *= factor;
  core_ *= factor;
}

void update_later_columns(const BlockedPattern& pattern, Index column, double sign, Vector& values) {
  pattern.for_each_later_column(column, [&](Index first, std::span<const Index> places) {
    const double factor = sign * values[first];
    for (Index i = 0; i < std::ssize(places); ++i) values[places[i]] += factor * values[first + i];
  });
}

// Right-looking Cholesky on the sparse columns. What is then left of the core is its Schur complement.
std::shared_ptr<const BlockedCovariance> BlockedPrecision::blocked_factor(
    const Context& context, const std::function<void(Vector& values)>& amend) && {
  const BlockedPattern& pattern = *pattern_;
  for (Index c = 0; c < pattern.core_start(); ++c) {
    const double pivot = values_[pattern.starts[c]];
    if (!(pivot > 0) || !std::isfinite(pivot)) return nullptr;
    const double factor = 1 / std::sqrt(pivot);
    for (Index k = pattern.starts[c]; k < pattern.starts[c + 1]; ++k) values_[k] *= factor;
    update_later_columns(pattern, c, -1, values_);
  }
  add_core_outer_products(pattern, values_, -1, core_);
  std::optional<Cholesky> core = Cholesky::of(std::move(core_), context);
  if (core && amend) amend(values_);
  return core ? std::make_shared<BlockedCovariance>(pattern_, std::move(values_), std::move(*core)) : nullptr;
}

SharedCovariance BlockedPrecision::factor(const Context& context) && {
  return std::move(*this).blocked_factor(context);
}

Matrix BlockedPrecision::dense() && {
  constexpr Index greatest = 5000;
  if (pattern_->size > greatest) {
    fail(Fault::fit, "the posterior is not log-concave here, and has too many levels to go on. Use the default prior.");
  }
  Matrix lower = Matrix::Zero(pattern_->size, pattern_->size);
  for_each_entry([&](Index row, Index column, double value) { lower(row, column) = value; });
  return lower;
}

}  // namespace bayeslogit
