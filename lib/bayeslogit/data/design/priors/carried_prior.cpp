#include "bayeslogit/data/design/priors/carried_prior.hpp"

#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/inference/prior/prior.hpp"
#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit {
namespace {

// Below this least scaled eigenvalue, a precision is built from its roots, which is slower and keeps twice the digits.
constexpr double safe_to_form = 1e-6;

// Moves the new weights of `mean` to their prior mean given the others. Returns C, where CᵀC is that conditional's
// precision over all weights: with P the prior's, CᵀC = P·n Pnn⁻¹ Pn·.
Matrix admit(const std::vector<Index>& added, const Matrix& precision, const Vector& gradient, Vector& mean,
             const Context& context) {
  const auto count = std::ssize(added);
  Matrix rows(count, mean.size());
  for (Index j = 0; j < rows.cols(); ++j) {
    for (Index i = 0; i < count; ++i) rows(i, j) = precision(std::max(added[i], j), std::min(added[i], j));
  }
  const Cholesky among_new = Cholesky::of(rows(Eigen::indexing::all, added), context).value();
  mean(added) += among_new.solve(gradient(added));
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

  const Cholesky& old_precision = posterior.covariance->dense();
  const Prior prior = make_prior(settings, wider, Layout(wider)).as_normal();
  Vector mean = embedding * posterior.mean;
  const Index size = mean.size();
  Quadratic sum{0, Vector::Zero(size), dense_precision(zero_matrix(size, size))};
  prior.add_to(sum, mean);
  Matrix formed = std::move(*sum.negative_hessian).dense();
  const Matrix conditional = added.empty() ? Matrix(0, size) : admit(added, formed, sum.gradient, mean, context);

  std::optional<Cholesky> precision;
  if (old_precision.least_scaled_eigenvalue() > safe_to_form) {
    formed *= forget;
    formed(old, old) += (1 - forget) * old_precision.matrix();
    if (!added.empty()) add_product(formed, 1 - forget, conditional.transpose(), conditional);
    precision = Cholesky::of(std::move(formed), context);
  }
  if (!precision) {
    Matrix root = zero_matrix(size, size);
    root(old, old) = std::sqrt(1 - forget) * old_precision.lower().transpose();
    if (!added.empty()) absorb_rows(root, std::sqrt(1 - forget) * conditional);
    if (forget > 0 && prior.is_proper())
      absorb_rows(root, std::sqrt(forget) * prior.standardise(Matrix::Identity(size, size)));
    precision = Cholesky::from_root(root);
  }
  if (!precision)
    fail(Fault::fit, "nothing is left of the posterior to carry forward. Use a smaller {}.", Option{"forget"});
  if (forget > 0) {
    Quadratic at_mean{0, Vector::Zero(size)};
    prior.add_to(at_mean, mean);
    mean += forget * precision->solve(at_mean.gradient);
  }
  return {mean, dense_covariance(std::move(precision))};
}

}  // namespace bayeslogit
