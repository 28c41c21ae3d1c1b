#include "bayeslogit/bayeslogit.hpp"
#include "bayeslogit/core/fail.hpp"
#include "bayeslogit/inference/laplace.hpp"

namespace bayeslogit {
namespace {

class UsersDensity : public LogDensity {
 public:
  explicit UsersDensity(const std::function<LogDensityAt(const Vector&)>& function) : function_(function) {}

  Quadratic at(const Vector& z, Derivatives /*derivatives*/) const override {
    const LogDensityAt local = function_(z);
    const Index size = z.size();
    if (!std::isfinite(local.value)) return {local.value, Vector::Zero(size), Matrix::Zero(size, size)};
    if (local.gradient.size() != size || local.hessian.rows() != size || local.hessian.cols() != size) {
      fail(Fault::usage, "at a point of {0} dimensions the gradient must have {0} entries and the Hessian {0} × {0}.",
           size);
    }
    return {local.value, local.gradient, -local.hessian};
  }

 private:
  const std::function<LogDensityAt(const Vector&)>& function_;
};

}  // namespace

double Laplace::log_density(const Vector& z) const {
  if (z.size() != mode.size())
    fail(Fault::usage, "the point has {} dimensions, and the density {}.", z.size(), mode.size());
  return Gaussian{mode, Cholesky(factor)}.log_density(z);
}

Laplace laplace(const std::function<LogDensityAt(const Vector&)>& log_density, const Vector& start) {
  if (start.size() == 0) fail(Fault::usage, "the starting point has no dimensions.");
  const Approximation q = laplace_approximation(UsersDensity(log_density), start);
  const Cholesky& precision = q.gaussian.precision;
  return {q.gaussian.mean, precision.matrix(), lower_gram(precision.inverse_lower(), Context::serial()),
          q.log_normaliser, precision.lower()};
}

}  // namespace bayeslogit
