#include "bayeslogit/support/optimize/newton.hpp"

#include <cmath>

namespace bayeslogit {
namespace {

// Half an sd, were the sign right, along the direction in which the density curves up most. `damped` is A shifted just
// enough to be positive definite, so inverse iteration finds that direction.
Vector way_off_saddle(const Matrix& a, const Vector& gradient, const Cholesky& damped, const Vector& scales) {
  Vector direction =
      Eigen::ArrayXd::LinSpaced(scales.size(), 1, static_cast<double>(scales.size())).sin() / scales.array().sqrt();
  for (int step = 0; step < 12; ++step) direction = damped.solve(direction.cwiseProduct(scales)).normalized();
  const double along = direction.dot(a.selfadjointView<Eigen::Lower>() * direction);
  return direction * (along < 0 ? std::copysign(0.5 / std::sqrt(-along), direction.dot(gradient)) : 0);
}

// The first of ½, ¼, … that gains enough, or 0.
double backtrack(const LogDensity& density, const Vector& z, const Vector& step, double value, double slope) {
  constexpr int most_halvings = 400;
  for (int halvings = 1; halvings < most_halvings; halvings += 1 + halvings / 8) {
    const double t = std::ldexp(1.0, -halvings);
    const Quadratic trial = density.at(z + t * step, Derivatives::first);
    if (gains_enough(value, t * slope, trial.value, t * trial.gradient.dot(step))) return t;
  }
  return 0;
}

}  // namespace

bool gains_enough(double value, double slope, double trial_value, double trial_slope) {
  if (!std::isfinite(trial_value) || !std::isfinite(trial_slope)) return false;
  // Armijo's rule. Near the mode the gain is lost in the value's rounding, but the slope still tells.
  const double rounding = 1e-10 * (1 + std::abs(value));
  if (std::abs(trial_value - value) > rounding) return trial_value >= value + 1e-4 * slope;
  return trial_slope >= -0.9 * slope || slope < 1e-13;
}

FactoredQuadratic NewtonSafeguards::expand(const Vector& z) const {
  return expand(z, by_qr_ ? Derivatives::second_by_qr : Derivatives::second);
}

FactoredQuadratic NewtonSafeguards::expand(const Vector& z, Derivatives derivatives) const {
  Quadratic local = density_.at(z, derivatives);
  return {local.value, std::move(local.gradient), std::move(*local.negative_hessian).factor(context_)};
}

void NewtonSafeguards::fall_back_to_qr(const Vector& z, FactoredQuadratic& local) {
  if (by_qr_ || !density_.offers_qr()) return;
  if (local.covariance && local.covariance->least_scaled_eigenvalue() > ill_conditioned) return;
  FactoredQuadratic exact = expand(z, Derivatives::second_by_qr);
  by_qr_ = exact.covariance != nullptr;
  if (by_qr_) local = std::move(exact);
}

std::optional<Vector> NewtonSafeguards::damped_step(const Vector& z) const {
  const Quadratic local = density_.at(z, Derivatives::second);
  const Matrix a = std::move(*local.negative_hessian).dense();
  const Vector diagonal = a.diagonal().cwiseAbs();
  const Vector scales = (diagonal.array() > 0).select(diagonal, 1.0);
  for (int power = -20; power <= 24; ++power) {
    Matrix damped = a;
    damped.diagonal() += 1.5 * std::pow(4.0, power) * scales;
    const std::optional<Cholesky> factor = Cholesky::of(std::move(damped), context_);
    if (!factor) continue;
    Vector step = factor->solve(local.gradient);
    if (options_.leave_saddles) step += way_off_saddle(a, local.gradient, *factor, scales);
    if (!options_.leave_saddles && local.gradient.dot(step) <= options_.tolerance * options_.tolerance) break;
    return step;
  }
  return std::nullopt;
}

// A small decrement is not enough. One row with a huge cell can supply nearly all of A while it recedes, so the
// decrement is tiny far from the mode. The linear predictors and |A| must have stopped moving too.
bool NewtonSafeguards::has_converged(const Vector& z, const Vector& step, const FactoredQuadratic& local) {
  if (!local.covariance) return false;
  const double decrement = std::sqrt(std::abs(local.gradient.dot(step)));
  const bool stalled = decrement > last_decrement_ / 2 && decrement <= options_.rounding_tolerance;
  const double log_determinant = local.covariance->log_det_precision();
  const bool hessian_moves = std::abs(log_determinant - last_log_determinant_) > 1e-2;
  last_decrement_ = decrement;
  last_log_determinant_ = log_determinant;
  if (decrement > options_.tolerance && !stalled) return false;
  return options_.rough || (!hessian_moves && density_.is_negligible(z, step, 1e-4));
}

bool NewtonSafeguards::line_search(Vector& z, const Vector& step, FactoredQuadratic& local) const {
  const double value = local.value;
  const double slope = std::abs(local.gradient.dot(step));
  local = expand(z + step);
  const bool is_whole = gains_enough(value, slope, local.value, local.gradient.dot(step));
  const double t = is_whole ? 1 : backtrack(density_, z, step, value, slope);
  z += t * step;
  if (!is_whole) local = expand(z);
  return t > 0;
}

}  // namespace bayeslogit
