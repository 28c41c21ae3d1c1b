#include "bayeslogit/inference/rows/row_sum.hpp"

#include <algorithm>
#include <utility>

#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

struct Largest {
  double value = 0;
  void operator+=(const Largest& other) { value = std::max(value, other.value); }
};

int workers_that_fit(const Context& context, Index size) {
  const auto bytes = static_cast<std::size_t>(size * size) * sizeof(double);
  if (bytes < (std::size_t{16} << 20)) return context.workers();
  return static_cast<int>(std::clamp<std::size_t>(available_memory() / 2 / bytes, 1, context.workers()));
}

}  // namespace

RowSum::RowSum(const Shape& shape, Derivatives derivatives) : sum_{0, Vector::Zero(shape.size())} {
  if (derivatives == Derivatives::first) return;
  const bool by_qr = derivatives == Derivatives::second_by_qr;
  const Factorisation kind = by_qr ? Factorisation::qr : Factorisation::cholesky;
  if (shape.predictors > 1) {
    class_pairs_.emplace(shape, kind);
  } else {
    sum_.negative_hessian = zero_precision(shape, kind);
  }
  if (by_qr) precise_gradient_.setZero(shape.size());
}

void RowSum::add(const FeatureBlock& block, double value, const RowValues& scores, const RowValues& weights) {
  add_value(value);
  add_scores(block, scores);
  add_curvature(block, weights);
}

void RowSum::add_scores(const FeatureBlock& block, const RowValues& scores, Index first, Index stride) {
  if (precise_gradient_.size() > 0) {
    const Matrix features = design_matrix(block);
    for (Index j = 0; j < features.cols(); ++j) {
      long double dot = 0;
      for (Index n = 0; n < features.rows(); ++n) dot += static_cast<long double>(features(n, j)) * scores[n];
      precise_gradient_[first + j * stride] += dot;
    }
  } else if (stride == 1) {
    add_transposed(block, scores, sum_.gradient.data() + first);
  } else {
    thread_local Vector part;
    part.setZero(block.shape().size());
    add_transposed(block, scores, part.data());
    sum_.gradient(Eigen::seqN(first, part.size(), stride)) += part;
  }
}

void RowSum::add_gradient(Index first, const Vector& part) {
  sum_.gradient.segment(first, part.size()) += part;
  if (precise_gradient_.size() > 0) precise_gradient_.segment(first, part.size()) += part.cast<long double>();
}

void RowSum::add_curvature(const FeatureBlock& block, const RowValues& weights, Index c, Index d) {
  if (class_pairs_) class_pairs_->add(block, weights, c, d);
  if (sum_.negative_hessian) sum_.negative_hessian->add(block, weights);
}

void RowSum::merge(const RowSum& other) {
  sum_.value += other.sum_.value;
  sum_.gradient += other.sum_.gradient;
  precise_gradient_ += other.precise_gradient_;
  if (sum_.negative_hessian) sum_.negative_hessian->merge(*other.sum_.negative_hessian);
  if (class_pairs_) class_pairs_->merge(*other.class_pairs_);
}

void RowSum::sum_over(const Communicator& ranks) {
  Vector both(sum_.gradient.size() + 1);
  both << sum_.gradient, sum_.value;
  ranks.sum(std::span(both.data(), both.size()));
  sum_.gradient = both.head(sum_.gradient.size());
  sum_.value = both[sum_.gradient.size()];
  if (precise_gradient_.size() > 0) precise_gradient_ = ranks.total(precise_gradient_);
  if (sum_.negative_hessian) sum_.negative_hessian->sum_over(ranks);
  if (class_pairs_) class_pairs_->sum_over(ranks);
}

void RowSum::clear() {
  sum_.value = 0;
  sum_.gradient.setZero();
  precise_gradient_.setZero();
  if (sum_.negative_hessian) sum_.negative_hessian->clear();
  if (class_pairs_) class_pairs_->clear();
}

Quadratic RowSum::result() && {
  if (precise_gradient_.size() > 0) sum_.gradient = precise_gradient_.cast<double>();
  if (class_pairs_) sum_.negative_hessian = std::move(*class_pairs_).assemble();
  return std::move(sum_);
}

Quadratic sum_over_rows(const RowSource& rows, Derivatives derivatives, const Context& context, const AddBlock& add) {
  const Shape shape = rows.shape();
  const Index side = derivatives == Derivatives::first ? 0 : shape.size();
  const int workers = workers_that_fit(context, side);
  const int slots_each = side <= 256 ? 4 : 1;  // as a sum of that size is small
  std::vector<std::optional<RowSum>> parts(static_cast<std::size_t>(workers) * slots_each);
  std::vector<char> merged(parts.size(), 0);
  std::optional<RowSum> total;

  const auto visit = [&](const RowBlock& block, std::size_t index, int worker) {
    std::optional<RowSum>& part = parts[worker];
    if (!part) part.emplace(shape, derivatives);
    if (std::exchange(merged[worker], 0) != 0) part->clear();
    add(*part, block, index);
  };
  const auto merge = [&](int worker) {
    if (total) {
      total->merge(*parts[worker]);
      merged[worker] = 1;
    } else {
      total.swap(parts[worker]);
    }
  };
  const auto join = [&](const Communicator& ranks) {
    parts.clear();
    if (!total) total.emplace(shape, derivatives);
    total->sum_over(ranks);
  };
  run_pass(rows, context,
           {side > 0 ? hessian_cost(shape) : gradient_cost(shape), static_cast<double>(shape.size() + 2 * side * side),
            workers, visit, merge, join, slots_each});
  return total ? std::move(*total).result() : RowSum(shape, derivatives).result();
}

double largest_predictor_change(const RowSource& rows, const Vector& w, const Vector& step, const Context& context) {
  const Shape shape = rows.shape();
  const Matrix from = by_predictor(w, shape.features(), shape.predictors);
  const Matrix by = by_predictor(step, shape.features(), shape.predictors);
  const auto add = [&](Largest& largest, const RowBlock& block, std::size_t) {
    RowValues a;
    RowValues change;
    for (Index c = 0; c < shape.predictors; ++c) {
      linear_predictors(block, from.col(c).data(), a);
      multiply(block, by.col(c).data(), change);
      for (std::size_t n = 0; n < block.rows; ++n) {
        const double size = 1 + std::abs(a[n]);
        if (std::abs(change[n]) > largest.value * size && block.trials[n] > 0)
          largest.value = std::abs(change[n]) / size;
      }
    }
  };
  Largest largest = fold(rows, context, gradient_cost(shape), Largest{}, add);
  for (Index k = shape.size() - shape.thresholds; k < shape.size(); ++k)
    largest += {std::abs(step[k]) / (1 + std::abs(w[k]))};
  return largest.value;
}

}  // namespace bayeslogit
