#include "bayeslogit/support/optimize/lbfgs.hpp"

#include <algorithm>

#include "bayeslogit/support/optimize/newton.hpp"

namespace bayeslogit {
namespace {

// Near the mode the gradient is linear along a step, so the best point on it is had without another evaluation.
// With exact line searches L-BFGS converges as conjugate gradients do.
void move_to_secant_root(const Quadratic& here, Vector& step, Quadratic& there) {
  const double slope = here.gradient.dot(step);
  const double t = slope / (slope - there.gradient.dot(step));
  if (!(std::abs(t - 1) < 0.5 && slope < 1e-2 * std::abs(here.value))) return;
  there.value += (t - 1) * there.gradient.dot(step) / 2;
  there.gradient = here.gradient + t * (there.gradient - here.gradient);
  step *= t;
}

}  // namespace

void Lbfgs::update(Vector step, Vector gradient_drop) {
  const double product = step.dot(gradient_drop);
  if (!(product > 0)) return;
  if (rescales_) scale_ = product / gradient_drop.dot(preconditioner_(gradient_drop));
  history_.push_back({std::move(step), std::move(gradient_drop), product});
}

// The two-loop recursion.
Vector Lbfgs::step(Vector gradient) const {
  std::vector<double> alpha(history_.size());
  for (std::size_t i = history_.size(); i-- > 0;) {
    alpha[i] = history_[i].step.dot(gradient) / history_[i].product;
    gradient -= alpha[i] * history_[i].gradient_drop;
  }
  Vector x = scale_ * preconditioner_(gradient);
  for (std::size_t i = 0; i < history_.size(); ++i)
    x += (alpha[i] - history_[i].gradient_drop.dot(x) / history_[i].product) * history_[i].step;
  return x;
}

std::optional<Quadratic> secant_line_search(const LogDensity& density, const Vector& z, const Quadratic& here,
                                            Vector& step) {
  for (int attempt = 0; attempt < 6; ++attempt) {
    Quadratic there = density.at(z + step, Derivatives::first);
    const double slope = here.gradient.dot(step);
    const double end_slope = there.gradient.dot(step);
    if (gains_enough(here.value, slope, there.value, end_slope)) {
      move_to_secant_root(here, step, there);
      return there;
    }
    step *= std::isfinite(end_slope) ? std::clamp(slope / (slope - end_slope), 0.05, 0.5) : 0.05;
  }
  return std::nullopt;
}

}  // namespace bayeslogit
