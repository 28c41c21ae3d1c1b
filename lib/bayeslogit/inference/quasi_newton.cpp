#include "bayeslogit/inference/quasi_newton.hpp"

#include <algorithm>

#include "bayeslogit/inference/log_posterior.hpp"
#include "bayeslogit/linalg/products.hpp"
#include "bayeslogit/optimize/newton.hpp"

namespace bayeslogit {
namespace {

// An inverse curvature: that of a factor, corrected by the steps taken since and the gradients' changes.
class InverseCurvature {
 public:
  explicit InverseCurvature(Cholesky factor) : factor_(std::move(factor)) {}

  void learn(Vector step, Vector gradient_drop) {
    const double curvature = step.dot(gradient_drop);
    if (!(curvature > 0)) return;
    scale_ = curvature / factor_.solve_lower(gradient_drop).squaredNorm();
    history_.push_back({std::move(step), std::move(gradient_drop), curvature, 0});
  }

  Vector times(Vector x) {
    for (std::size_t i = history_.size(); i-- > 0;) {
      Secant& secant = history_[i];
      secant.share = secant.step.dot(x) / secant.curvature;
      x -= secant.share * secant.drop;
    }
    x = scale_ * factor_.solve(x);
    for (const Secant& secant : history_) x += (secant.share - secant.drop.dot(x) / secant.curvature) * secant.step;
    return x;
  }

 private:
  struct Secant {
    Vector step;
    Vector drop;
    double curvature;
    double share;
  };

  Cholesky factor_;
  double scale_ = 1;  // by which the factor would have foretold the last step best
  std::vector<Secant> history_;
};

// By how much the last few steps have each cut the decrement. 1 until there are enough of them to tell.
double recent_rate(const std::vector<double>& decrements) {
  if (decrements.size() < 3) return 1;
  const std::size_t steps = std::min<std::size_t>(decrements.size() - 1, 3);
  return std::pow(decrements.back() / decrements[decrements.size() - 1 - steps], 1.0 / steps);
}

// Near the mode the gradient is linear along a step, so the best point on it is had without another pass.
// With exact line searches L-BFGS converges as conjugate gradients do.
void move_to_summit(const Quadratic& here, Vector& step, Quadratic& there) {
  const double slope = here.gradient.dot(step);
  const double t = slope / (slope - there.gradient.dot(step));
  if (!(std::abs(t - 1) < 0.5 && slope < 1e-2 * std::abs(here.value))) return;
  there.value += (t - 1) * there.gradient.dot(step) / 2;
  there.gradient = here.gradient + t * (there.gradient - here.gradient);
  step *= t;
}

class Approach {
 public:
  Approach(const RowSource& rows, const Prior& prior, const Context& context)
      : rows_(rows), prior_(prior), context_(context), posterior_(rows, prior, context) {}

  // With some hundreds of rows a coefficient, a sample's own mode is a good start.
  void warm_start(Vector& w) const {
    const double size = static_cast<double>(w.size());
    const std::size_t stride = stride_for(std::max(400 * size, 30'000.0));
    if (stride < 4) return;
    const ThinnedRows sample(rows_, stride);
    const NewtonOptions options{.tolerance = std::sqrt(size * stride) / 4, .most_iterations = 12, .rough = true};
    NewtonSummary rough = find_mode(LogPosterior(sample, prior_, context_, stride), w, options, context_);
    if (rough.termination == Termination::converged) w = std::move(rough.point);
  }

  int climb(Vector& w, double tolerance) const {
    constexpr int most_steps = 120;
    std::size_t stride = first_stride();
    // With levels, the curvature at the start only serves until their effects are roughly known.
    const bool provisional = rows_.shape().coded_size > 0 && stride > 1;
    std::optional<InverseCurvature> inverse =
        curvature_at(w, provisional ? std::min(3 * stride, stride_for(1)) : stride);
    Quadratic here = posterior_.at(w, Derivatives::first);
    std::vector<double> decrements;  // since the curvature was taken
    double travelled = 0;            // likewise, in sds
    for (int steps = 0; steps < most_steps; ++steps) {
      if (!inverse) return steps;
      Vector step = inverse->times(here.gradient);
      const double decrement = decrements.emplace_back(std::sqrt(here.gradient.dot(step)));
      if (!(decrement > tolerance)) return steps;
      if (2 * recent_rate(decrements) * decrement < tolerance) {
        w += step;  // Newton's first evaluation will show whether it arrived
        return steps + 1;
      }
      if (const std::optional<std::size_t> better =
              better_stride(stride, decrements, tolerance, travelled, here.value)) {
        if (*better == 0) return steps;
        stride = *better;
        inverse.reset();
        inverse = curvature_at(w, stride);
        decrements.clear();
        travelled = 0;
        continue;
      }
      std::optional<Quadratic> there = advance(w, here, step);
      if (!there) return steps;
      travelled += std::sqrt(std::abs(step.dot(here.gradient - there->gradient)));
      w += step;
      inverse->learn(std::move(step), here.gradient - there->gradient);
      here = std::move(*there);
    }
    return most_steps;
  }

 private:
  // A new curvature is taken when it costs less than the steps that it should save: from the same sample if the
  // point has moved far enough to change the rows' weights, and else from a larger one. 0 if there is none larger.
  std::optional<std::size_t> better_stride(std::size_t stride, const std::vector<double>& decrements, double tolerance,
                                           double travelled, double value) const {
    const double far = 0.1 * std::sqrt(std::abs(value));
    const bool moved = travelled > far;
    if (decrements.size() < (moved && decrements.back() < far ? 3 : 7)) return std::nullopt;
    const std::size_t next = moved ? stride : (stride + 3) / 4;
    const double distance = std::log(tolerance / decrements.back());
    const double steps_saved = distance / std::log(std::min(recent_rate(decrements), 0.95)) - distance / std::log(0.3);
    if (steps_saved * gradient_cost(rows_.shape()) < hessian_cost(rows_.shape()) / static_cast<double>(next))
      return std::nullopt;
    return moved || stride > 1 ? next : 0;
  }

  std::size_t stride_for(double sample_rows) const {
    const auto stride = static_cast<std::size_t>(static_cast<double>(rows_.row_count()) / sample_rows);
    return std::max<std::size_t>(std::min(stride, rows_.global_blocks().total / 8), 1);
  }

  // A sample whose curvature costs a few gradients of all rows, yet has rows enough for each coefficient.
  std::size_t first_stride() const {
    const Shape shape = rows_.shape();
    const double affordable = static_cast<double>(rows_.row_count()) * gradient_cost(shape) / hessian_cost(shape) / 2;
    return stride_for(std::max({affordable, 9.0 * shape.dense_size, 500.0 * shape.coded_size}));
  }

  std::optional<InverseCurvature> curvature_at(const Vector& w, std::size_t stride) const {
    const ThinnedRows sample(rows_, stride);
    const double weight =
        static_cast<double>(rows_.global_blocks().total) / static_cast<double>(sample.global_blocks().total);
    auto factor =
        Cholesky::of(LogPosterior(sample, prior_, context_, weight).at(w, Derivatives::second).curvature, context_);
    if (!factor) return std::nullopt;
    return InverseCurvature(std::move(*factor));
  }

  // Shortens `step` until it gains enough.
  std::optional<Quadratic> advance(const Vector& w, const Quadratic& here, Vector& step) const {
    for (int attempt = 0; attempt < 6; ++attempt) {
      Quadratic there = posterior_.at(w + step, Derivatives::first);
      const double slope = here.gradient.dot(step);
      const double end_slope = there.gradient.dot(step);
      if (gains_enough(here.value, slope, there.value, end_slope)) {
        move_to_summit(here, step, there);
        return there;
      }
      step *= std::isfinite(end_slope) ? std::clamp(slope / (slope - end_slope), 0.05, 0.5) : 0.05;
    }
    return std::nullopt;
  }

  const RowSource& rows_;
  const Prior& prior_;
  const Context& context_;
  LogPosterior posterior_;
};

}  // namespace

bool is_large(const RowSource& rows) {
  const Shape shape = rows.shape();
  const double factor_cost = std::pow(static_cast<double>(shape.size()), 3) / 30;
  return static_cast<double>(rows.row_count()) * hessian_cost(shape) + factor_cost > 1e7;
}

int approach_mode(const RowSource& rows, const Prior& prior, Vector& w, double tolerance, const Context& context) {
  const Approach approach(rows, prior, context);
  approach.warm_start(w);
  return approach.climb(w, tolerance);
}

}  // namespace bayeslogit
