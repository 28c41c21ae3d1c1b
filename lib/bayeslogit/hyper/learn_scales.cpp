#include "bayeslogit/hyper/learn_scales.hpp"

#include <algorithm>

#include "bayeslogit/diagnostics/checks.hpp"
#include "bayeslogit/diagnostics/leave_one_out.hpp"
#include "bayeslogit/inference/irls.hpp"

namespace bayeslogit {
namespace {

constexpr int most_rounds = 200;
constexpr int most_halvings = 8;
constexpr double least_gain = 1e-5;  // on the gain in log evidence that is still in sight

// The terms that share each learned scale.
using Pools = std::vector<std::vector<std::size_t>>;

Pools find_pools(const PriorSettings& prior) {
  Pools pools;
  std::vector<std::size_t> common;
  for (std::size_t t = 1; t < prior.terms.size(); ++t) {
    if (prior.terms[t].kind == TermPrior::Kind::learned) pools.push_back({t});
    if (prior.terms[t].kind == TermPrior::Kind::scaled && prior.scale_is_learned) common.push_back(t);
  }
  if (!common.empty()) pools.push_back(common);
  return pools;
}

// In x = Δ(s²)/s², the evidence is about E + ½ gradientᵀx − ¼ xᵀ·information·x.
struct Slope {
  Vector gradient;
  Matrix information;
};

void whiten(const Prior& prior, Eigen::Ref<Vector> x) {
  for (const PriorGroup& group : prior.groups()) group.whiten(x.segment(group.start, group.size));
}

Matrix determined_part(const Prior& prior, const Matrix& inverse_lower, const Context& context) {
  Matrix covariance = lower_gram(inverse_lower, context);
  for (int side = 0; side < 2; ++side) {
    Matrix half = prior.coordinates() * covariance;
    for (Index j = 0; j < half.cols(); ++j) whiten(prior, half.col(j));
    covariance = half.transpose();
  }
  return Matrix::Identity(covariance.rows(), covariance.cols()) - covariance;
}

Slope slope_at(const RowSource& rows, const Prior& prior, const Gaussian& fit, const Pools& pools,
               const Context& context) {
  const Matrix inverse_lower = fit.precision.inverse_lower(context);
  Vector u = prior.coordinates() * fit.mean;
  Vector shift = prior.coordinates() * run_checks(rows, fit, inverse_lower, laplace_cavities, context).mean_shift;
  whiten(prior, u);
  whiten(prior, shift);
  const Matrix determined = determined_part(prior, inverse_lower, context);

  const auto count = std::ssize(pools);
  std::vector<Index> pool_of(fit.size(), count);  // the last row and column gather the weights with fixed priors
  for (Index k = 0; k < count; ++k) {
    for (const std::size_t t : pools[k])
      std::fill_n(pool_of.begin() + prior.groups()[t].start, prior.groups()[t].size, k);
  }
  Slope slope{Vector::Zero(count + 1), Matrix::Zero(count + 1, count + 1)};
  for (Index j = 0; j < fit.size(); ++j) {
    slope.gradient[pool_of[j]] += u[j] * (u[j] + 2 * shift[j]) - determined(j, j);
    for (Index i = 0; i < fit.size(); ++i)
      slope.information(pool_of[i], pool_of[j]) += determined(i, j) * determined(i, j);
  }
  return {slope.gradient.head(count), slope.information.topLeftCorner(count, count)};
}

// The best x that keeps each scale within its bounds, by coordinate ascent.
Vector bounded_step(const Slope& slope, const Pools& pools, const PriorSettings& prior) {
  Vector x = Vector::Zero(slope.gradient.size());
  Vector residual = slope.gradient;
  for (int sweep = 0; sweep < 100; ++sweep) {
    double gain = 0;
    for (Index k = 0; k < x.size(); ++k) {
      if (!(slope.information(k, k) > 0)) continue;
      const auto bound = [&](double scale) { return std::pow(scale / prior.width(pools[k].front()), 2) - 1; };
      const double change = std::clamp(x[k] + residual[k] / slope.information(k, k), bound(least_learned_scale),
                                       bound(greatest_learned_scale)) -
                            x[k];
      gain += change * residual[k];
      x[k] += change;
      residual -= change * slope.information.col(k);
    }
    if (gain < least_gain / 100) break;
  }
  return x;
}

PriorSettings moved(PriorSettings prior, const Pools& pools, const Vector& x) {
  for (Index k = 0; k < x.size(); ++k) {
    TermPrior& first = prior.terms[pools[k].front()];
    double& scale = first.kind == TermPrior::Kind::learned ? first.sd : prior.scale;
    scale = std::min(scale * std::sqrt(std::max(1 + x[k], 0.0)), greatest_learned_scale);
    if (scale < 2 * least_learned_scale) scale = least_learned_scale;
  }
  return prior;
}

}  // namespace

Approximation learn_scales(const EncodedRows& rows, PriorSettings& prior, Vector start, Notes& notes,
                           const Context& context) {
  const auto density = [&](const PriorSettings& settings) {
    return make_prior(settings, rows.encoding(), rows.layout());
  };
  const Pools pools = find_pools(prior);
  Approximation fit = laplace_posterior(rows, density(prior), std::move(start), context);
  int iterations = fit.iterations;
  int round = 0;
  for (bool gained = true; gained && round < most_rounds; ++round) {
    context.report("learning the prior", round);
    const Slope slope = slope_at(rows, density(prior), fit.gaussian, pools, context);
    const Vector step = bounded_step(slope, pools, prior);
    const double in_sight = step.dot(slope.gradient) / 2;
    gained = false;
    for (int halvings = 0; !gained && halvings < most_halvings && std::ldexp(in_sight, -halvings) > least_gain;
         ++halvings) {
      PriorSettings tried = moved(prior, pools, step * std::ldexp(1.0, -halvings));
      Approximation there = laplace_posterior(rows, density(tried), fit.gaussian.mean, context);
      iterations += there.iterations;
      if (!(there.log_normaliser > fit.log_normaliser)) continue;
      gained = true;
      prior = std::move(tried);
      fit = std::move(there);
    }
  }
  if (round == most_rounds)
    notes.emplace_back(
        "the learned prior scales were still moving after 200 rounds, so the evidence may be short of its maximum.");
  if (std::ranges::any_of(
          pools, [&](const auto& pool) { return prior.width(pool.front()) > 0.99 * greatest_learned_scale; })) {
    notes.emplace_back(
        "a learned prior scale stopped at its limit of 100, as it does on separated data. Fix the scale instead.");
  }
  fit.iterations = iterations;
  return fit;
}

}  // namespace bayeslogit
