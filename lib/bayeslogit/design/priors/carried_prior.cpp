#include "bayeslogit/design/priors/carried_prior.hpp"

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/design/coordinates.hpp"
#include "bayeslogit/prior/prior.hpp"

namespace bayeslogit {
namespace {

// Below this least scaled eigenvalue, a precision is built from its roots, which is slower and keeps twice the digits.
constexpr double safe_to_form = 1e-6;

Quadratic expand(const Prior& prior, const Vector& w, Derivatives derivatives) {
  const Index side = derivatives == Derivatives::second ? w.size() : 0;
  Quadratic sum{0, Vector::Zero(w.size()), zero_matrix(side, side)};
  prior.add_to(sum, w);
  return sum;
}

// Moves the new weights of `mean` to their prior mean given the others. Returns C, where CᵀC is that conditional's
// precision over all weights: with P the prior's, CᵀC = P·n Pnn⁻¹ Pn·.
Matrix admit(const std::vector<Index>& added, const Quadratic& prior, Vector& mean, const Context& context) {
  const auto count = std::ssize(added);
  Matrix rows(count, mean.size());
  for (Index j = 0; j < rows.cols(); ++j) {
    for (Index i = 0; i < count; ++i) rows(i, j) = prior.curvature(std::max(added[i], j), std::min(added[i], j));
  }
  const Cholesky among_new = Cholesky::of(rows(Eigen::all, added), context).value();
  mean(added) += among_new.solve(prior.gradient(added));
  return product(among_new.inverse_lower(context), rows);
}

}  // namespace

Gaussian carry_forward(const Gaussian& posterior, const Encoding& trained, const Encoding& wider,
                       const PriorSettings& settings, double forget, const Context& context) {
  const LinearMap embedding = level_extension(trained, wider, std::vector<bool>(trained.terms.size()));
  std::vector<Index> added;
  std::vector<Index> old;
  for (Index i = 0; i < embedding.rows(); ++i) (embedding.row(i).nonZeros() == 0 ? added : old).push_back(i);
  if (added.empty() && forget == 0) return posterior;

  const Prior prior = make_prior(settings, wider, Layout(wider)).as_normal();
  Vector mean = embedding * posterior.mean;
  const Index size = mean.size();
  Quadratic sum = expand(prior, mean, Derivatives::second);
  const Matrix conditional = added.empty() ? Matrix(0, size) : admit(added, sum, mean, context);

  std::optional<Cholesky> precision;
  if (posterior.precision.least_scaled_eigenvalue() > safe_to_form) {
    sum.curvature *= forget;
    sum.curvature(old, old) += (1 - forget) * posterior.precision.matrix();
    if (!added.empty()) add_product(sum.curvature, 1 - forget, conditional.transpose(), conditional);
    precision = Cholesky::of(std::move(sum.curvature), context);
  }
  if (!precision) {
    Matrix root = zero_matrix(size, size);
    root(old, old) = std::sqrt(1 - forget) * posterior.precision.lower().transpose();
    if (!added.empty()) absorb_rows(root, std::sqrt(1 - forget) * conditional);
    if (forget > 0 && prior.is_proper()) absorb_rows(root, std::sqrt(forget) * prior.root(mean).rows);
    precision = Cholesky::from_root(root);
  }
  if (!precision)
    fail(Fault::fit, "nothing is left of the posterior to carry forward. Use a smaller {}.", option::forget);
  if (forget > 0) mean += forget * precision->solve(expand(prior, mean, Derivatives::first).gradient);
  return {mean, std::move(*precision)};
}

}  // namespace bayeslogit
