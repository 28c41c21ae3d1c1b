#include "bayeslogit/inference/laplace/quasi_newton.hpp"

#include <algorithm>

#include "bayeslogit/inference/laplace/independent_levels.hpp"
#include "bayeslogit/inference/laplace/irls.hpp"
#include "bayeslogit/inference/rows/one_hot_rows.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/optimize/lbfgs.hpp"

namespace bayeslogit {
namespace {

// By how much the last few steps have each cut the decrement. 1 until there are enough of them to tell.
double recent_rate(const std::vector<double>& decrements) {
  if (decrements.size() < 3) return 1;
  const std::size_t steps = std::min<std::size_t>(decrements.size() - 1, 3);
  return std::pow(decrements.back() / decrements[decrements.size() - 1 - steps], 1.0 / steps);
}

// The log posterior, whose gradient alone comes from the one-hot rows if there are any.
class OneHotPosterior : public LogDensity {
 public:
  OneHotPosterior(const Problem& problem, const OneHotRows* one_hot, const Context& context)
      : problem_(problem), one_hot_(one_hot), context_(context) {}

  Quadratic at(const Vector& w, Derivatives derivatives) const override {
    if (!one_hot_ || derivatives != Derivatives::first) return LogPosterior(problem_, context_).at(w, derivatives);
    const LinearMap& map = one_hot_->from_weights;
    const Quadratic by_code = problem_.likelihood.at(*one_hot_->rows, map * w, Derivatives::first, context_);
    Quadratic sum{by_code.value, map.transpose() * by_code.gradient};
    problem_.prior.add_to(sum, w);
    return sum;
  }

 private:
  const Problem& problem_;
  const OneHotRows* one_hot_;
  const Context& context_;
};

class QuasiNewton {
 public:
  QuasiNewton(const Problem& problem, const Context& context)
      : problem_(problem),
        rows_(problem.rows),
        context_(context),
        one_hot_(rows_.one_hot()),
        posterior_(problem, one_hot_.get(), context) {}

  // With some hundreds of rows a coefficient, a sample's own mode is a good start.
  void warm_start(Vector& w) const {
    const double size = static_cast<double>(w.size());
    const std::size_t stride = stride_for(std::max(400 * size, 30'000.0));
    if (stride < 4) return;
    const ThinnedRows sample(rows_, stride);
    const NewtonOptions options{.tolerance = std::sqrt(size * stride) / 4, .most_iterations = 12, .rough = true};
    NewtonSummary rough = irls(on_sample(sample, stride), w, options, context_);
    if (rough.termination == Termination::converged) w = std::move(rough.point);
  }

  int iterate(Vector& w, double tolerance) const {
    constexpr int most_steps = 120;
    std::size_t stride = first_stride();
    auto [lbfgs, here, steps] = levels_are_costly() ? open_by_levels(w) : open_by_sample(w);
    std::vector<double> decrements;                         // since the Hessian was taken
    double travelled = levels_are_costly() ? HUGE_VAL : 0;  // likewise, in sds
    for (; steps < most_steps; ++steps) {
      if (!lbfgs) return steps;
      Vector step = lbfgs->step(here.gradient);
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
        lbfgs.reset();
        lbfgs = lbfgs_at(w, stride);
        decrements.clear();
        travelled = 0;
        continue;
      }
      std::optional<Quadratic> there = secant_line_search(posterior_, w, here, step);
      if (!there) return steps;
      travelled += std::sqrt(std::abs(step.dot(here.gradient - there->gradient)));
      w += step;
      lbfgs->update(std::move(step), here.gradient - there->gradient);
      here = std::move(*there);
    }
    return most_steps;
  }

 private:
  struct Opening {
    std::optional<Lbfgs> lbfgs;
    Quadratic here;
    int steps = 0;
  };

  Opening open_by_sample(const Vector& w) const {
    // With levels, the Hessian at the start only serves until their effects are roughly known.
    const std::size_t stride = first_stride();
    const bool provisional = rows_.shape().coded_size > 0 && stride > 1;
    return {lbfgs_at(w, provisional ? std::min(3 * stride, stride_for(1)) : stride),
            posterior_.at(w, Derivatives::first)};
  }

  // Rare levels need a sample of most of the rows, and a large matrix.
  bool levels_are_costly() const {
    const Shape shape = rows_.shape();
    return one_hot_ && shape.coded_size > 8 * shape.dense_size && shape.dense_size <= 64 && first_stride() <= 8 &&
           IndependentLevels::suits(problem_);
  }

  // Newton's steps with a stand-in for A, until the rows' weights have settled. Where the categorical columns depend on
  // each other those steps soon gain little, and a sample's Hessian takes over.
  Opening open_by_levels(Vector& w) const {
    IndependentLevels here(problem_, *one_hot_, w, context_);
    const double settled = std::sqrt(static_cast<double>(w.size())) / 2;
    double last_decrement = HUGE_VAL;
    for (int steps = 0;; ++steps) {
      Vector step = here.solve(here.local().gradient);
      const double decrement = std::sqrt(step.dot(here.local().gradient));

      if (decrement < settled) {
        Quadratic local = std::move(here.local());
        const auto last = std::make_shared<IndependentLevels>(std::move(here));
        return {Lbfgs([last](const Vector& gradient) { return last->solve(gradient); }, false), std::move(local),
                steps};
      }
      if (!(decrement < 0.7 * last_decrement)) return {lbfgs_at(w, first_stride()), std::move(here.local()), steps};
      last_decrement = decrement;
      for (int attempt = 0; attempt < 3; ++attempt) {
        IndependentLevels there(problem_, *one_hot_, w + step, context_);
        const double slope = step.dot(here.local().gradient);
        const double end_slope = step.dot(there.local().gradient);

        if (gains_enough(here.local().value, slope, there.local().value, end_slope)) {
          w += step;
          here = std::move(there);
          break;
        }
        step *= std::isfinite(end_slope) ? std::clamp(slope / (slope - end_slope), 0.05, 0.5) : 0.05;
      }
    }
  }

  // A new Hessian is taken when it costs less than the steps that it should save: from the same sample if the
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

  // A sample whose Hessian costs a few gradients of all rows, yet has rows enough for each coefficient.
  std::size_t first_stride() const {
    const Shape shape = rows_.shape();
    const double affordable = static_cast<double>(rows_.row_count()) * gradient_cost(shape) / hessian_cost(shape) / 2;
    return stride_for(std::max({affordable, 16.0 * shape.dense_size, 500.0 * shape.coded_size}));
  }

  std::optional<Lbfgs> lbfgs_at(const Vector& w, std::size_t stride) const {
    const ThinnedRows sample(rows_, stride);
    const double weight =
        static_cast<double>(rows_.global_blocks().total) / static_cast<double>(sample.global_blocks().total);
    SharedCovariance covariance =
        std::move(*on_sample(sample, weight).at(w, Derivatives::second).negative_hessian).factor(context_);
    if (!covariance) return std::nullopt;
    return Lbfgs([covariance](const Vector& gradient) { return covariance->solve(gradient); }, true);
  }

  LogPosterior on_sample(const RowSource& sample, double row_weight) const {
    return {{sample, problem_.likelihood, problem_.prior}, context_, row_weight};
  }

  const Problem& problem_;
  const RowSource& rows_;
  const Context& context_;
  std::shared_ptr<const OneHotRows> one_hot_;
  OneHotPosterior posterior_;
};

}  // namespace

bool is_large(const RowSource& rows) {
  const Shape shape = rows.shape();
  const double factor_cost = std::pow(static_cast<double>(shape.size()), 3) / 30;
  return static_cast<double>(rows.row_count()) * hessian_cost(shape) + factor_cost > 1e7;
}

int approach_mode(const Problem& problem, Vector& w, double tolerance, const Context& context) {
  const QuasiNewton search(problem, context);
  search.warm_start(w);
  return search.iterate(w, tolerance);
}

}  // namespace bayeslogit
