#include "bayeslogit/inference/laplace/independent_levels.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/inference/likelihood/tilting.hpp"
#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/inference/rows/one_hot_rows.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

struct LevelSums {
  double value = 0;
  Vector gradient;
  Vector weights;  // ΣWφ
  Matrix dense;    // the dense columns' block of ΣWφφᵀ

  auto parts() { return std::tie(value, gradient, weights, dense); }
  void operator+=(const LevelSums& other) {
    value += other.value;
    gradient += other.gradient;
    weights += other.weights;
    dense += other.dense;
  }
};

}  // namespace

bool IndependentLevels::suits(const Problem& problem) {
  const Shape shape = problem.rows.shape();
  const Prior& prior = problem.prior;
  if (!problem.likelihood.tilting() || !prior.is_proper() || shape.coded_size == 0) return false;
  // The first term is the intercept. Without interactions, recentring changes no other weight.
  const Index intercept = shape.coded_size;
  if (prior.terms().front()->scale().start != intercept ||
      prior.coordinates().nonZeros() - prior.coordinates().row(intercept).nonZeros() != shape.size() - 1)
    return false;
  return std::ranges::all_of(prior.terms(), [&](const SharedPriorTerm& term) {
    const TermScale& scale = term->scale();
    return scale.start >= intercept || scale.contrasts == std::vector{scale.size};
  });
}

IndependentLevels::IndependentLevels(const Problem& problem, const OneHotRows& one_hot, const Vector& w,
                                     const Context& context)
    : prior_(&problem.prior) {
  const Shape shape = problem.rows.shape();
  const Vector by_code = one_hot.from_weights * w;
  const auto add = [&](LevelSums& sums, const RowBlock& block, std::size_t) {
    RowValues a;
    RowValues scores;
    RowValues weights;
    linear_predictors(block, by_code.data(), a);
    sums.value +=
        problem.likelihood.tilting()->log_likelihood(a.data(), block.outcomes(), scores.data(), weights.data());
    add_transposed(block, scores, sums.gradient.data());
    add_transposed(block, weights, sums.weights.data());
    kernels::add_gram(block.dense, weights.data(), block.rows, sums.dense.data(), shape.dense_size);
  };
  const Vector zero = Vector::Zero(by_code.size());
  LevelSums sums = fold(*one_hot.rows, context, gradient_cost(shape),
                        LevelSums{0, zero, zero, Matrix::Zero(shape.dense_size, shape.dense_size)}, add);
  local_ = {sums.value, one_hot.from_weights.transpose() * sums.gradient};
  prior_->add_to(local_, w);
  level_weights_ = (one_hot.from_weights.transpose() * sums.weights).head(shape.coded_size);
  all_weight_ = sums.dense(0, 0);
  for (const SharedPriorTerm& term : prior_->terms()) {
    const TermScale& scale = term->scale();
    if (scale.start >= shape.coded_size)
      sums.dense.diagonal().segment(scale.start - shape.coded_size, scale.size).array() += 1 / (scale.sd * scale.sd);
  }
  dense_ = Cholesky::of(std::move(sums.dense));
}

Vector IndependentLevels::solve(Vector gradient) const {
  if (!dense_) return gradient * NAN;
  const Index intercept = level_weights_.size();
  const Vector shares = level_weights_ / all_weight_;
  Vector& x = gradient;
  x.head(intercept) -= x[intercept] * shares;
  for (const SharedPriorTerm& term : prior_->terms()) {
    const TermScale& scale = term->scale();
    if (scale.start >= intercept) continue;
    const double precision = 1 / (scale.sd * scale.sd);
    const auto weights = level_weights_.segment(scale.start, scale.size).array();
    const double reference = std::max(all_weight_ - weights.sum(), 0.0);
    auto own = x.segment(scale.start, scale.size).array();
    const double common = own.sum() / (reference + precision);
    own = own / (weights + precision) + common;
  }
  x.tail(dense_->size()) = dense_->solve(x.tail(dense_->size()));
  x[intercept] -= shares.dot(x.head(intercept));
  return gradient;
}

}  // namespace bayeslogit
