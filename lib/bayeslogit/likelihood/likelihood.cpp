#include "bayeslogit/likelihood/likelihood.hpp"

#include "bayeslogit/linalg/products.hpp"
#include "bayeslogit/rows/fold.hpp"

namespace bayeslogit {
namespace {

struct RowTerms {
  RowValues residual;  // k − m·y
  RowValues weight;    // m·y(1 − y)
  double log_likelihood;

  RowTerms(const RowBlock& block, const Vector& w) {
    RowValues a;
    log_odds(block, w.data(), a);
    log_likelihood = kernels::logistic_terms(a.data(), block.outcomes(), residual.data(), weight.data());
  }
};

struct Largest {
  double value = 0;
  void operator+=(const Largest& other) { value = std::max(value, other.value); }
};

}  // namespace

Quadratic likelihood(const RowSource& rows, const Vector& w, Derivatives derivatives, const Context& context) {
  return fold_quadratic(rows, context, derivatives, [&](Quadratic& sum, const RowBlock& block, std::size_t) {
    const RowTerms terms(block, w);
    sum.value += terms.log_likelihood;
    add_transposed(block, terms.residual, sum.gradient.data());
    if (derivatives == Derivatives::second) add_outer_products(block, terms.weight, sum.curvature);
  });
}

RootQuadratic& RootQuadratic::operator+=(const RootQuadratic& other) {
  value += other.value;
  gradient += other.gradient;
  absorb_rows(root, other.root);
  return *this;
}

RootQuadratic likelihood_by_qr(const RowSource& rows, const Vector& w, const Context& context) {
  const Index size = w.size();
  const RootQuadratic zero{0, decltype(RootQuadratic::gradient)::Zero(size), Matrix::Zero(size, size)};
  return fold(rows, context, hessian_cost(rows.shape()), zero, [&](RootQuadratic& sum, const RowBlock& block, auto) {
    const RowTerms terms(block, w);
    const Matrix features = design_matrix(block, rows.shape());
    sum.value += terms.log_likelihood;
    for (Index j = 0; j < size; ++j) {
      long double dot = 0;
      for (Index n = 0; n < features.rows(); ++n) dot += static_cast<long double>(features(n, j)) * terms.residual[n];
      sum.gradient[j] += dot;
    }
    absorb_rows(sum.root, Vector::Map(terms.weight.data(), features.rows()).cwiseSqrt().asDiagonal() * features);
  });
}

double log_odds_movement(const RowSource& rows, const Vector& w, const Vector& step, const Context& context) {
  const auto add = [&](Largest& largest, const RowBlock& block, std::size_t) {
    RowValues a;
    RowValues change;
    log_odds(block, w.data(), a);
    multiply(block, step.data(), change);
    for (std::size_t n = 0; n < block.rows; ++n) {
      const double size = 1 + std::abs(a[n]);
      if (std::abs(change[n]) > largest.value * size && block.trials[n] > 0) largest.value = std::abs(change[n]) / size;
    }
  };
  return fold(rows, context, gradient_cost(rows.shape()), Largest{}, add).value;
}

}  // namespace bayeslogit
