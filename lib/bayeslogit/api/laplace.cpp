#include "bayeslogit/inference/laplace/laplace.hpp"
#include <numbers>
#include "bayeslogit/api/users_density.hpp"
#include "bayeslogit/api/views.hpp"
#include "bayeslogit/inference/sampling/importance.hpp"
#include "bayeslogit/inference/sampling/pareto.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit::detail {
namespace {

Cholesky factor_of(Values mean, const MatrixView& factor) {
  if (factor.rows != std::ssize(mean) || factor.columns != factor.rows)
    fail(Fault::usage, "a mode of {0} entries needs a factor of {0} × {0}.", mean.size());
  return Cholesky(mapped(factor));
}

// A wrong gradient usually stops the climb, so the error should say so.
void require_gradient(const UsersDensity& density, const Vector& z) {
  const Quadratic local = density.at(z, Derivatives::first);
  for (Index j = 0; std::isfinite(local.value) && j < z.size(); ++j) {
    const auto [slope, curvature] = density.along(z, local.value, Vector::Unit(z.size(), j));
    if (std::abs(slope - local.gradient[j]) > 0.01 * (std::abs(slope) + std::sqrt(std::abs(curvature)))) {
      fail(Fault::fit,
           "no mode was found. At the starting point, entry {} of the gradient is {:.6g}, but finite differences of "
           "the value give {:.6g}. Correct the gradient, or leave it out.",
           j, local.gradient[j], slope);
    }
  }
}

Approximation climb(const UsersDensity& density, const Vector& start) {
  try {
    return laplace_approximation(density, start, {.rounding_tolerance = 1e-5});
  } catch (const Error& error) {
    if (error.fault() == Fault::fit) require_gradient(density, start);
    throw;
  }
}

// A tenth of an sd to either side, a Gaussian's two falls add up to 0.01. The sd comes from the values alone, so that a
// wrong Hessian does not count here.
bool falls_as_gaussian(const UsersDensity& density, const Vector& mode, double peak, const Vector& direction,
                       double curvature) {
  if (!(curvature < 0)) return false;
  const Vector step = 0.1 / std::sqrt(-curvature) * direction;
  const double fall = 2 * peak - density.value(mode + step) - density.value(mode - step);
  return fall > 0.005 && fall < 0.02;
}

}  // namespace

double gaussian_log_density(Values mean, const MatrixView& factor, Values z) {
  if (z.size() != mean.size())
    fail(Fault::usage, "the point has {} dimensions, and the density {}.", z.size(), mean.size());
  return Gaussian{mapped(mean), dense_covariance(factor_of(mean, factor))}.log_density(mapped(z));
}

LaplaceResult laplace(const std::function<DensityView(Values)>& log_density, Values start) {
  if (start.empty()) fail(Fault::usage, "the starting point has no dimensions.");
  const Approximation q = climb(UsersDensity(log_density, std::ssize(start)), mapped(start));
  const Cholesky& precision = q.gaussian.covariance->dense();
  return {copied(q.gaussian.mean), copied(precision.matrix()), copied(q.gaussian.covariance->matrix(Context::serial())),
          copied(precision.lower()), q.log_normaliser};
}

// Along a direction of one sd, the slope at the mode is 0 and the curvature −1. The values test that on each of the
// Gaussian's axes, which are the columns of L⁻ᵀ, and on a few random directions. An error in the j-th diagonal entry
// shows at least in full on the j-th axis, since L_jj² ≤ A_jj. Between two axes the curvature is 0, and the gradient
// tests that, since the values would need n² calls.
DerivativeCheck check_derivatives(const std::function<DensityView(Values)>& log_density, Values mode,
                                  const MatrixView& factor) {
  constexpr Index random_directions = 8;
  constexpr double step = 0.03;  // in sds
  const Cholesky root = factor_of(mode, factor);
  const Index size = root.size();
  const UsersDensity density(log_density, size);
  const Vector z = mapped(mode);
  const double peak = density.value(z);
  const Matrix axes = step * root.inverse_lower().transpose();
  Random random({0});
  DerivativeCheck check;
  for (Index i = 0; i < size + random_directions; ++i) {
    const Vector direction =
        i < size ? Vector(axes.col(i)) : root.solve_upper(step * random.normals(size, 1).normalized());
    const auto [slope, curvature] = density.along(z, peak, direction);
    const double ratio = -curvature / (step * step);
    check.gradient_error = std::max(check.gradient_error, std::isfinite(slope) ? std::abs(slope) / step : HUGE_VAL);
    check.hessian_error = std::max(check.hessian_error, ratio > 0 ? std::abs(1 / ratio - 1) : HUGE_VAL);
    check.is_degenerate = check.is_degenerate || !falls_as_gaussian(density, z, peak, direction, curvature);
  }
  if (log_density(mode).hessian.rows == 0) return check;
  const Matrix between = density.curvatures_along(z, peak, axes) / (step * step);
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < j; ++i) check.hessian_error = std::fmax(check.hessian_error, std::abs(between(i, j)));
  }
  return check;
}

// The proposal is a Student-t with the Gaussian's centre and scale, so that it covers heavier tails.
ImportanceResult check_laplace(const std::function<DensityView(Values)>& log_density, Values mode,
                               const MatrixView& factor, int draws, std::uint64_t seed) {
  if (draws < 100) fail(Fault::usage, "the check needs at least 100 draws, not {}.", draws);
  const Cholesky root = factor_of(mode, factor);
  const UsersDensity density(log_density, root.size());
  const auto size = static_cast<double>(root.size());
  const double degrees = 4 + size;
  const double log_peak = std::lgamma((degrees + size) / 2) - std::lgamma(degrees / 2) +
                          (root.log_determinant() - size * std::log(degrees * std::numbers::pi)) / 2;
  Random random({seed});
  Matrix offsets(root.size(), draws);
  Vector log_weights(draws);
  for (Index s = 0; s < draws; ++s) {
    Vector z = random.normals(root.size(), 1);
    z *= std::sqrt(degrees / random.chi_squared(degrees));
    offsets.col(s) = root.solve_upper(z);
    const double value = density.value(mapped(mode) + offsets.col(s));
    log_weights[s] = (std::isnan(value) ? -HUGE_VAL : value) - log_peak +
                     (degrees + size) / 2 * std::log1p(z.squaredNorm() / degrees);
  }
  if (!std::isfinite(log_weights.maxCoeff()))
    fail(Fault::fit,
         "the log density is +∞ at a draw, or finite at none. Check that the approximation is of this density.");
  const Vector weights = relative_weights(log_weights);
  const double effective_draws = effective_size(weights);
  const Vector shift = offsets.lazyProduct(weights) / weights.sum();
  const Vector variances = (offsets.colwise() - shift).cwiseAbs2().lazyProduct(weights) / weights.sum();
  return {log_weights.maxCoeff() + std::log(weights.mean()),
          std::sqrt(std::max(1 / effective_draws - 1.0 / draws, 0.0)),
          effective_draws,
          pareto_k(weights),
          copied(Vector(mapped(mode) + shift)),
          copied(Vector(variances.cwiseSqrt()))};
}

}  // namespace bayeslogit::detail
