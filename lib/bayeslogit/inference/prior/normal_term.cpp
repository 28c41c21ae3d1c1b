#include "bayeslogit/inference/prior/prior_term.hpp"

namespace bayeslogit {
namespace {

// u ~ N(0, I)
class NormalTerm : public PriorTerm {
 public:
  using PriorTerm::PriorTerm;

  bool is_normal() const override { return true; }
  double standard_quantile(double p) const override { return normal_quantile(p); }

  void add_log_densities(Eigen::Ref<Matrix> u, Eigen::Ref<Vector> values) const override {
    for (Index j = 0; j < u.cols(); ++j) values[j] += log_constant_ - u.col(j).squaredNorm() / 2;
    u *= -1;
  }

  void add_negative_hessian(const Vector& /*u*/, const LinearMap& coordinates, Precision& sum) const override {
    sum.add({coordinates, scale().start, scale().size, [&](Eigen::Ref<Vector> x) { scale().whiten(x); }});
  }

 private:
  double log_constant_ = scale().log_jacobian() - static_cast<double>(scale().size) * log_two_pi / 2;
};

// The scale is the identity, so u is w itself.
class GaussianTerm : public NormalTerm {
 public:
  explicit GaussianTerm(Gaussian gaussian) : NormalTerm({.size = gaussian.size()}), gaussian_(std::move(gaussian)) {}

  void add_log_densities(Eigen::Ref<Matrix> u, Eigen::Ref<Vector> values) const override {
    for (Index j = 0; j < u.cols(); ++j) {
      const Vector z = gaussian_.covariance->whiten(u.col(j) - gaussian_.mean);
      values[j] += gaussian_.log_peak() - z.squaredNorm() / 2;
      u.col(j) = -gaussian_.covariance->colour_gradient(z);
    }
  }

  void add_negative_hessian(const Vector& /*u*/, const LinearMap& /*coordinates*/, Precision& sum) const override {
    sum.add(*gaussian_.covariance, 1);
  }

 private:
  Gaussian gaussian_;
};

}  // namespace

SharedPriorTerm normal_term(TermScale scale) { return std::make_shared<NormalTerm>(std::move(scale)); }

SharedPriorTerm gaussian_term(Gaussian gaussian) { return std::make_shared<GaussianTerm>(std::move(gaussian)); }

}  // namespace bayeslogit
