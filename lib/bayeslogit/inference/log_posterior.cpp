#include "bayeslogit/inference/log_posterior.hpp"

#include "bayeslogit/likelihood/likelihood.hpp"

namespace bayeslogit {
namespace {

// LLᵀ − DᵀD = L(I − VVᵀ)Lᵀ with V = L⁻¹Dᵀ, and the bracket is well scaled.
std::optional<Cholesky> dented(const Cholesky& factor, const Matrix& dents) {
  Matrix inner = Matrix::Identity(factor.size(), factor.size());
  for (const auto& dent : dents.rowwise()) {
    const Vector v = factor.solve_lower(dent.transpose());
    inner -= v * v.transpose();
  }
  const std::optional<Cholesky> correction = Cholesky::of(inner);
  if (!correction) return std::nullopt;
  return Cholesky(product(factor.lower(), correction->lower()));
}

}  // namespace

Quadratic LogPosterior::at(const Vector& w, Derivatives derivatives) const {
  Quadratic sum = likelihood(rows_, w, derivatives, context_);
  if (row_weight_ != 1) sum *= row_weight_;
  prior_.add_to(sum, w);
  return sum;
}

std::optional<FactoredQuadratic> LogPosterior::factored_at(const Vector& w) const {
  RootQuadratic data = likelihood_by_qr(rows_, w, context_);
  Quadratic slope{row_weight_ * data.value, row_weight_ * data.gradient.cast<double>(), {}};
  prior_.add_to(slope, w);

  const Prior::Root prior = prior_.root(w);
  data.root *= std::sqrt(row_weight_);
  absorb_rows(data.root, prior.rows);
  std::optional<Cholesky> factor = Cholesky::from_root(data.root);
  if (factor && prior.dents.rows() > 0) factor = dented(*factor, prior.dents);
  return FactoredQuadratic{slope.value, slope.gradient, std::move(factor)};
}

bool LogPosterior::is_negligible(const Vector& w, const Vector& step, double tolerance) const {
  return rows_.largest_product(step.data()) < tolerance || log_odds_movement(rows_, w, step, context_) < tolerance;
}

}  // namespace bayeslogit
