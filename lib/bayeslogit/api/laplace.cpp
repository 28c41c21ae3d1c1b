#include "bayeslogit/inference/laplace.hpp"
#include "bayeslogit/api/views.hpp"
#include "bayeslogit/base/fail.hpp"

namespace bayeslogit::detail {
namespace {

class UsersDensity : public LogDensity {
 public:
  explicit UsersDensity(const std::function<DensityView(Values)>& function) : function_(function) {}

  Quadratic at(const Vector& z, Derivatives /*derivatives*/) const override {
    const Index size = z.size();
    const DensityView local = function_(Values(z.data(), size));
    if (!std::isfinite(local.value))
      return {local.value, Vector::Zero(size), dense_precision(Matrix::Zero(size, size))};
    if (std::ssize(local.gradient) != size || local.hessian.rows != size || local.hessian.columns != size) {
      fail(Fault::usage, "at a point of {0} dimensions the gradient must have {0} entries and the Hessian {0} × {0}.",
           size);
    }
    return {local.value, mapped(local.gradient), dense_precision(-mapped(local.hessian))};
  }

 private:
  const std::function<DensityView(Values)>& function_;
};

}  // namespace

double gaussian_log_density(Values mean, const MatrixView& factor, Values z) {
  if (z.size() != mean.size())
    fail(Fault::usage, "the point has {} dimensions, and the density {}.", z.size(), mean.size());
  if (factor.rows != std::ssize(mean) || factor.columns != factor.rows)
    fail(Fault::usage, "a mode of {0} entries needs a factor of {0} × {0}.", mean.size());
  return Gaussian{mapped(mean), dense_covariance(Cholesky(mapped(factor)))}.log_density(mapped(z));
}

LaplaceResult laplace(const std::function<DensityView(Values)>& log_density, Values start) {
  if (start.empty()) fail(Fault::usage, "the starting point has no dimensions.");
  const Approximation q = laplace_approximation(UsersDensity(log_density), mapped(start));
  const Cholesky& precision = q.gaussian.covariance->dense();
  return {copied(q.gaussian.mean), copied(precision.matrix()), copied(q.gaussian.covariance->matrix(Context::serial())),
          copied(precision.lower()), q.log_normaliser};
}

}  // namespace bayeslogit::detail
