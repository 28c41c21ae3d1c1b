#include "bayeslogit/optimize/newton.hpp"

#include <limits>

namespace bayeslogit {
namespace {

// Evaluates the density and factors its curvature: by Cholesky while that keeps its digits, and from then on
// by the density's own QR route. Nothing is ever added to the diagonal of a curvature that is reported.
class Expander {
 public:
  Expander(const LogDensity& density, const Context& context) : density_(density), context_(context) {}

  FactoredQuadratic at(const Vector& z) {
    if (by_qr_) return *density_.factored_at(z);
    Quadratic formed = density_.at(z, Derivatives::second);
    return {formed.value, formed.gradient, Cholesky::of(std::move(formed.curvature), context_)};
  }

  void secure(const Vector& z, FactoredQuadratic& local) {
    if (by_qr_ || (local.curvature && local.curvature->least_scaled_eigenvalue() > ill_conditioned)) return;
    std::optional<FactoredQuadratic> exact = density_.factored_at(z);
    if (!exact || !exact->curvature) return;
    local = std::move(*exact);
    by_qr_ = true;
  }

 private:
  const LogDensity& density_;
  const Context& context_;
  bool by_qr_ = false;
};

// Half an sd, were the sign right, along the direction in which the density curves up most. `damped` is the
// curvature shifted just enough to be positive definite, so inverse iteration finds that direction.
Vector way_off_saddle(const Quadratic& local, const Cholesky& damped, const Vector& scales) {
  Vector direction =
      Eigen::ArrayXd::LinSpaced(scales.size(), 1, static_cast<double>(scales.size())).sin() / scales.array().sqrt();
  for (int step = 0; step < 12; ++step) direction = damped.solve(direction.cwiseProduct(scales)).normalized();
  const double curvature = direction.dot(local.curvature.selfadjointView<Eigen::Lower>() * direction);
  return direction * (curvature < 0 ? std::copysign(0.5 / std::sqrt(-curvature), direction.dot(local.gradient)) : 0);
}

// Where the density is not concave, Newton's step may lead downhill. Levenberg's damped step leads up.
std::optional<Vector> damped_step(const LogDensity& density, const Vector& z, const NewtonOptions& options,
                                  const Context& context) {
  const Quadratic local = density.at(z, Derivatives::second);
  const Vector diagonal = local.curvature.diagonal().cwiseAbs();
  const Vector scales = (diagonal.array() > 0).select(diagonal, 1.0);
  for (int power = -20; power <= 24; ++power) {
    Matrix damped = local.curvature;
    damped.diagonal() += 1.5 * std::pow(4.0, power) * scales;
    const std::optional<Cholesky> factor = Cholesky::of(std::move(damped), context);
    if (!factor) continue;
    Vector step = factor->solve(local.gradient);
    if (options.leave_saddles) step += way_off_saddle(local, *factor, scales);
    if (!options.leave_saddles && local.gradient.dot(step) <= options.tolerance * options.tolerance) break;
    return step;
  }
  return std::nullopt;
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

// A small decrement is not enough. One row with a huge cell can supply nearly all of the curvature while it
// recedes, so the decrement is tiny far from the mode. The log-odds and |A| must have settled too.
class StoppingRule {
 public:
  StoppingRule(const LogDensity& density, const NewtonOptions& options) : density_(density), options_(options) {}

  bool met(const Vector& z, const Vector& step, double decrement, const Cholesky& curvature) {
    const bool stalled = decrement > last_decrement_ / 2 && decrement <= options_.rounding_tolerance;
    const double log_determinant = curvature.log_determinant();
    const bool curvature_moves = std::abs(log_determinant - last_log_determinant_) > 1e-2;
    last_decrement_ = decrement;
    last_log_determinant_ = log_determinant;
    if (decrement > options_.tolerance && !stalled) return false;
    return options_.rough || (!curvature_moves && density_.is_negligible(z, step, 1e-4));
  }

 private:
  const LogDensity& density_;
  const NewtonOptions& options_;
  double last_decrement_ = std::numeric_limits<double>::infinity();
  double last_log_determinant_ = std::numeric_limits<double>::quiet_NaN();
};

}  // namespace

bool gains_enough(double value, double slope, double trial_value, double trial_slope) {
  if (!std::isfinite(trial_value) || !std::isfinite(trial_slope)) return false;
  // Armijo's rule. Near the mode the gain is lost in the value's rounding, but the slope still tells.
  const double rounding = 1e-10 * (1 + std::abs(value));
  if (std::abs(trial_value - value) > rounding) return trial_value >= value + 1e-4 * slope;
  return trial_slope >= -0.9 * slope || slope < 1e-13;
}

NewtonSummary find_mode(const LogDensity& density, Vector start, const NewtonOptions& options, const Context& context) {
  Expander expander(density, context);
  StoppingRule stopping(density, options);
  Vector z = std::move(start);
  FactoredQuadratic local = expander.at(z);
  int iteration = 0;
  const auto ended = [&](Termination why) { return NewtonSummary{why, iteration, std::move(z), std::move(local)}; };
  if (!std::isfinite(local.value) || !local.gradient.allFinite()) return ended(Termination::not_finite);

  for (; iteration < options.most_iterations; ++iteration) {
    expander.secure(z, local);
    const std::optional<Vector> step =
        local.curvature ? local.curvature->solve(local.gradient) : damped_step(density, z, options, context);
    if (!step) return ended(Termination::no_maximum);
    const double slope = std::abs(local.gradient.dot(*step));
    const double decrement = std::sqrt(slope);
    if (local.curvature && stopping.met(z, *step, decrement, *local.curvature)) return ended(Termination::converged);

    const double value = local.value;
    local = expander.at(z + *step);
    if (gains_enough(value, slope, local.value, local.gradient.dot(*step))) {
      z += *step;
      continue;
    }
    const double t = backtrack(density, z, *step, value, slope);
    z += t * *step;
    local = expander.at(z);
    if (t == 0) return ended(Termination::no_progress);
  }
  return ended(Termination::too_many_iterations);
}

}  // namespace bayeslogit
