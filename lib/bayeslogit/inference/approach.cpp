#include "bayeslogit/inference/approach.hpp"

#include <algorithm>
#include <ranges>

#include "bayeslogit/inference/newton.hpp"
#include "bayeslogit/model/log_posterior.hpp"
#include "bayeslogit/model/products.hpp"

namespace bayeslogit {
namespace {

// An inverse curvature: that of a factor, corrected by the steps taken since and the gradients' changes.
class InverseCurvature {
 public:
  explicit InverseCurvature(Cholesky factor) : factor_(std::move(factor)) {}

  void learn(Vector step, Vector gradient_drop) {
    const double curvature = step.dot(gradient_drop);
    if (curvature > 0) history_.push_back({std::move(step), std::move(gradient_drop), curvature, 0});
  }

  Vector times(Vector x) {
    for (Secant& secant : history_ | std::views::reverse) {
      secant.share = secant.step.dot(x) / secant.curvature;
      x -= secant.share * secant.drop;
    }
    x = factor_.solve(x);
    for (const Secant& secant : history_) x += (secant.share - secant.drop.dot(x) / secant.curvature) * secant.step;
    return x;
  }

  int age() const { return static_cast<int>(history_.size()); }

 private:
  struct Secant {
    Vector step;
    Vector drop;
    double curvature;
    double share;
  };

  Cholesky factor_;
  std::vector<Secant> history_;
};

class Approach {
 public:
  Approach(const RowSource& rows, const Prior& prior, const Context& context)
      : rows_(rows), prior_(prior), context_(context), posterior_(rows, prior, context) {}

  // With about 100 rows a coefficient, a sample's own mode is a good start.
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
    std::optional<InverseCurvature> inverse = curvature_at(w, stride);
    Quadratic here = posterior_.at(w, Derivatives::first);
    double travelled = 0;  // since the curvature was taken, in rms log-odds or so
    double first_decrement = 0;
    for (int steps = 0; steps < most_steps; ++steps) {
      if (!inverse) return steps;
      Vector step = inverse->times(here.gradient);
      const double decrement = std::sqrt(here.gradient.dot(step));
      if (!(decrement > tolerance)) return steps;
      if (inverse->age() == 0) first_decrement = decrement;

      // The curvature is stale once the point has settled far from where it was taken, and poor if steps gain little.
      const double spread = std::sqrt(std::abs(here.value));
      const bool stale = travelled > 0.3 * spread && decrement < 0.05 * spread;
      const bool poor = inverse->age() >= 8 && decrement > first_decrement * std::pow(0.65, inverse->age());
      if (stale || poor) {
        if (!stale && stride == 1) return steps;
        if (!stale) stride = std::max<std::size_t>(stride / 8, 1);
        inverse.reset();
        inverse = curvature_at(w, stride);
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
  std::size_t stride_for(double sample_rows) const {
    const auto stride = static_cast<std::size_t>(static_cast<double>(rows_.row_count()) / sample_rows);
    return std::max<std::size_t>(std::min(stride, rows_.block_count() / 8), 1);
  }

  // A sample whose curvature costs a few gradients of all rows, yet has rows enough for each coefficient.
  std::size_t first_stride() const {
    const Shape shape = rows_.shape();
    const double affordable = static_cast<double>(rows_.row_count()) * slope_cost(shape) / curvature_cost(shape) / 2;
    return stride_for(std::max({affordable, 8.0 * shape.dense_size, 500.0 * shape.coded_size}));
  }

  std::optional<InverseCurvature> curvature_at(const Vector& w, std::size_t stride) const {
    const ThinnedRows sample(rows_, stride);
    const double weight = static_cast<double>(rows_.block_count()) / static_cast<double>(sample.block_count());
    auto factor = Cholesky::of(LogPosterior(sample, prior_, context_, weight).at(w, Derivatives::second).curvature, context_);
    if (!factor) return std::nullopt;
    return InverseCurvature(std::move(*factor));
  }

  // Shortens `step` until it gains enough.
  std::optional<Quadratic> advance(const Vector& w, const Quadratic& here, Vector& step) const {
    for (int attempt = 0; attempt < 6; ++attempt) {
      Quadratic there = posterior_.at(w + step, Derivatives::first);
      const double slope = here.gradient.dot(step);
      const double end_slope = there.gradient.dot(step);
      if (gains_enough(here.value, slope, there.value, end_slope)) return there;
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
  return static_cast<double>(rows.row_count()) * curvature_cost(shape) + factor_cost > 1e7;
}

int approach_mode(const RowSource& rows, const Prior& prior, Vector& w, double tolerance, const Context& context) {
  const Approach approach(rows, prior, context);
  approach.warm_start(w);
  return approach.climb(w, tolerance);
}

}  // namespace bayeslogit
