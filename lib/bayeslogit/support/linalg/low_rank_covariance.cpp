#include "bayeslogit/support/linalg/low_rank_covariance.hpp"

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/memory.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

// (I + Bᵀ(K − I)B)·u, for any K.
template <class Inner>
Matrix within_basis(const Matrix& basis, const Inner& inner, Matrix u) {
  const Matrix part = product(basis, u);
  add_product(u, 1, basis.transpose(), Matrix(product(inner, part) - part));
  return u;
}

class LowRankRowVariances : public RowVariances {
 public:
  LowRankRowVariances(std::shared_ptr<const LowRankCovariance> covariance, const LinearMap& colouring)
      : covariance_(std::move(covariance)), colouring_(colouring) {}

  void operator()(const FeatureBlock& block, RowValues& variances) const override {
    const Matrix rows = design_matrix(block) * colouring_;
    variances.fill(0);
    Vector::Map(variances.data(), rows.rows()) =
        covariance_->variances(rows.rowwise().squaredNorm(), product(covariance_->basis(), rows.transpose()));
  }

 private:
  std::shared_ptr<const LowRankCovariance> covariance_;
  LinearMap colouring_;  // from u to the rows' weights
};

}  // namespace

void require_room_for_matrix(Index weights, Index columns) {
  constexpr double most_numbers = 20'000.0 * 20'000;
  const double numbers = static_cast<double>(weights) * static_cast<double>(columns);
  const double bytes = 3 * numbers * sizeof(double);
  if (numbers <= most_numbers && (bytes < 1e8 || bytes < static_cast<double>(available_memory()))) return;
  fail(Fault::data,
       "the model has {} coefficients, and this needs a matrix of {} by {} numbers, {}. Use fewer columns.",
       with_commas(weights), with_commas(weights), with_commas(columns),
       numbers > most_numbers ? "past the limit of 20,000 by 20,000" : "for which too little memory is free");
}

LowRankCovariance::LowRankCovariance(std::shared_ptr<const SparseRoot> root, std::shared_ptr<const Matrix> basis,
                                     Cholesky inner)
    : root_(std::move(root)),
      basis_(std::move(basis)),
      inner_(std::move(inner)),
      inner_inverse_(inner_.inverse_lower()) {}

Vector LowRankCovariance::whiten(const Vector& x) const {
  return within_basis(basis(), inner_.lower().transpose(), root_->whitening * x);
}

Vector LowRankCovariance::colour_gradient(const Vector& g) const {
  return root_->whitening.transpose() * within_basis(basis(), inner_.lower(), g);
}

Matrix LowRankCovariance::colour_each(const Matrix& z, const Context& /*context*/) const {
  return root_->colouring * within_basis(basis(), inner_inverse_.transpose(), z);
}

Matrix LowRankCovariance::whiten_each_gradient(const Matrix& g, const Context& /*context*/) const {
  return within_basis(basis(), inner_inverse_, root_->colouring.transpose() * g);
}

Vector LowRankCovariance::variances(const Vector& squared_norms, const Matrix& in_basis) const {
  const Vector outside = (squared_norms - in_basis.colwise().squaredNorm().transpose()).cwiseMax(0);
  return outside + product(inner_inverse_, in_basis).colwise().squaredNorm().transpose();
}

Vector LowRankCovariance::sds(const LinearMap& map, const Context& /*context*/) const {
  const LinearMap of_u = map * root_->colouring;
  return variances(of_u.cwiseAbs2() * Vector::Ones(of_u.cols()), basis() * of_u.transpose()).cwiseSqrt();
}

std::unique_ptr<RowVariances> LowRankCovariance::row_variances(const Shape& /*shape*/, const Context& /*context*/,
                                                               const LinearMap* extension) const {
  return std::make_unique<LowRankRowVariances>(shared_from_this(),
                                               extension ? LinearMap(*extension * root_->colouring) : root_->colouring);
}

Matrix LowRankCovariance::root_of(const LinearMap& map, const Context& context) const {
  // A few functions, such as one term's weights, have a small root that takes no pass over the basis.
  if (map.rows() <= inner_.size()) {
    const LinearMap of_u = map * root_->colouring;
    const Matrix in_basis = basis() * of_u.transpose();
    const Matrix informed = product(inner_inverse_, in_basis);
    Matrix covariance = LinearMap(of_u * of_u.transpose());
    add_product(covariance, -1, in_basis.transpose(), in_basis);
    add_product(covariance, 1, informed.transpose(), informed);
    if (const auto factor = Cholesky::of(std::move(covariance))) return factor->lower().transpose();
  }
  require_room_for_matrix(map.cols(), map.rows());
  return whiten_each_gradient(Matrix(map.transpose()), context);
}

Matrix LowRankCovariance::matrix(const Context& context) const {
  return colour_each(root_of(identity_map(basis().cols()), context), context);
}

const Cholesky& LowRankCovariance::dense() const {
  const std::lock_guard lock(making_dense_);
  if (dense_) return *dense_;
  require_room_for_matrix(basis().cols(), basis().cols());
  const LinearMap& whitening = root_->whitening;
  dense_ = Cholesky::of(whitening.transpose() * within_basis(basis(), inner_.matrix(), Matrix(whitening)));
  if (!dense_) fail(Fault::fit, "the posterior is too nearly singular for this. Use a narrower prior.");
  return *dense_;
}

}  // namespace bayeslogit
