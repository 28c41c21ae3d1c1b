#include <mutex>

#include "bayeslogit/support/linalg/covariance.hpp"
#include "bayeslogit/support/linalg/dense_row_variances.hpp"

namespace bayeslogit {
namespace {

class DenseCovariance : public Covariance {
 public:
  explicit DenseCovariance(Cholesky factor) : factor_(std::move(factor)) {}

  double log_det_precision() const override { return factor_.log_determinant(); }
  double least_scaled_eigenvalue() const override { return factor_.least_scaled_eigenvalue(); }
  Vector solve(const Vector& b) const override { return factor_.solve(b); }
  Vector whiten(const Vector& x) const override { return factor_.times_upper(x); }
  Vector colour(const Vector& z) const override { return factor_.solve_upper(z); }
  Vector whiten_gradient(const Vector& g) const override { return factor_.solve_lower(g); }
  Vector colour_gradient(const Vector& g) const override { return factor_.times_lower(g); }
  const Cholesky& dense() const override { return factor_; }

  Matrix colour_each(const Matrix& z, const Context& context) const override {
    return product(inverse(context)->transpose(), z);
  }
  Matrix whiten_each_gradient(const Matrix& g, const Context& context) const override {
    return product(*inverse(context), g);
  }
  Matrix root_of(const LinearMap& map, const Context& context) const override {
    return *inverse(context) * map.transpose();
  }
  Matrix matrix(const Context& context) const override { return lower_gram(*inverse(context), context); }

  Vector sds(const LinearMap& map, const Context& context) const override {
    const Matrix& inverse_lower = *inverse(context);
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

  // The result holds all that it needs of L⁻¹, so an inverse that is made only for it is not kept.
  std::unique_ptr<RowVariances> row_variances(const Shape& shape, const Context& context,
                                              const LinearMap* extension) const override {
    auto variances = std::make_unique<DenseRowVariances>(*inverse(context, false), shape, context);
    if (extension) variances->extend(*extension);
    return variances;
  }

 private:
  std::shared_ptr<const Matrix> inverse(const Context& context, bool keep = true) const {
    const std::lock_guard lock(inverting_);
    if (inverse_) return inverse_;
    auto made = std::make_shared<const Matrix>(factor_.inverse_lower(context));
    if (keep) inverse_ = made;
    return made;
  }

  Cholesky factor_;
  mutable std::mutex inverting_;
  mutable std::shared_ptr<const Matrix> inverse_;  // L⁻¹
};

}  // namespace

SharedCovariance dense_covariance(std::optional<Cholesky> factor) {
  return factor ? std::make_shared<DenseCovariance>(std::move(*factor)) : nullptr;
}

}  // namespace bayeslogit
