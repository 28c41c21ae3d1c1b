#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include "bayeslogit/inference/prior/prior_term.hpp"

namespace bayeslogit {
namespace {

// A multivariate Student-t of ν degrees of freedom in k dimensions: ln p = c − ½(ν + k) ln(1 + ‖u‖²/ν).
// With ρ = (ν + k) / (ν + ‖u‖²), its gradient is −ρu and its negative Hessian ρI − 2ρ uuᵀ / (ν + ‖u‖²).
class StudentTerm : public PriorTerm {
 public:
  StudentTerm(TermScale scale, double nu) : PriorTerm(std::move(scale)), nu_(nu) {}

  double degrees_of_freedom() const override { return nu_; }
  double standard_quantile(double p) const override { return boost::math::quantile(boost::math::students_t(nu_), p); }

  void add_log_densities(Eigen::Ref<Matrix> u, Eigen::Ref<Vector> values) const override {
    for (Index j = 0; j < u.cols(); ++j) {
      const double squared_norm = u.col(j).squaredNorm();
      values[j] += log_constant_ - (nu_ + k_) / 2 * std::log1p(squared_norm / nu_);
      u.col(j) *= -(nu_ + k_) / (nu_ + squared_norm);
    }
  }

  void add_negative_hessian(const Vector& u, const LinearMap& coordinates, Precision& sum) const override {
    const double rho = (nu_ + k_) / (nu_ + u.squaredNorm());
    Vector downdate = std::sqrt(2 * rho / (nu_ + u.squaredNorm())) * u;
    scale().whiten(downdate);
    const auto root = [&](Eigen::Ref<Vector> x) {
      scale().whiten(x);
      x *= std::sqrt(rho);
    };
    sum.add({coordinates, scale().start, scale().size, root, std::move(downdate)});
  }

 private:
  double nu_;
  double k_ = static_cast<double>(scale().size);
  double log_constant_ = scale().log_jacobian() + boost::math::lgamma((nu_ + k_) / 2) - boost::math::lgamma(nu_ / 2) -
                         k_ * std::log(nu_ * std::numbers::pi) / 2;
};

}  // namespace

SharedPriorTerm student_term(TermScale scale, double degrees_of_freedom) {
  return std::make_shared<StudentTerm>(std::move(scale), degrees_of_freedom);
}

}  // namespace bayeslogit
