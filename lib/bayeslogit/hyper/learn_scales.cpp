#include "bayeslogit/hyper/learn_scales.hpp"

#include <algorithm>

#include "bayeslogit/diagnostics/expansion.hpp"
#include "bayeslogit/diagnostics/gradient_probes.hpp"
#include "bayeslogit/inference/mode_search.hpp"

namespace bayeslogit {
namespace {

constexpr int most_rounds = 200;
constexpr int most_halvings = 8;
constexpr double least_gain = 1e-5;  // on the gain in log evidence that is still in sight

// In x = Δ(s²)/s², the evidence is about E + ½ gradientᵀx − ¼ xᵀ·information·x.
struct EvidenceModel {
  Vector gradient;
  Matrix information;
};

EvidenceModel evidence_model_at(const Problem& problem, const Gaussian& fit,
                                const std::vector<std::vector<std::size_t>>& pools, const Context& context) {
  const Prior& prior = problem.prior;
  const Matrix half = prior.standardise(fit.covariance->matrix(context));
  const Matrix determined = Matrix::Identity(fit.size(), fit.size()) - prior.standardise(half.transpose());
  const Vector u = prior.standardise(fit.mean);
  const Vector shift = prior.standardise(
      problem.likelihood.binomial() ? mean_shift(problem, fit, RowMarginals(problem.rows, fit, context), context)
                                    : mean_shift_by_gradients(problem, fit, context));

  const auto count = std::ssize(pools);
  std::vector<Index> pool_of(fit.size(), count);  // the last row and column gather the weights with fixed priors
  for (Index k = 0; k < count; ++k) {
    for (const std::size_t t : pools[k])
      std::fill_n(pool_of.begin() + prior.terms()[t]->scale().start, prior.terms()[t]->scale().size, k);
  }
  EvidenceModel local{Vector::Zero(count + 1), Matrix::Zero(count + 1, count + 1)};
  for (Index j = 0; j < fit.size(); ++j) {
    local.gradient[pool_of[j]] += u[j] * (u[j] + 2 * shift[j]) - determined(j, j);
    for (Index i = 0; i < fit.size(); ++i)
      local.information(pool_of[i], pool_of[j]) += determined(i, j) * determined(i, j);
  }
  return {local.gradient.head(count), local.information.topLeftCorner(count, count)};
}

// The best x that keeps each scale within its bounds, by coordinate ascent.
Vector bounded_step(const EvidenceModel& local, const Vector& scales) {
  Vector x = Vector::Zero(local.gradient.size());
  Vector residual = local.gradient;
  for (int sweep = 0; sweep < 100; ++sweep) {
    double gain = 0;
    for (Index k = 0; k < x.size(); ++k) {
      if (!(local.information(k, k) > 0)) continue;
      const auto bound = [&](double scale) { return std::pow(scale / scales[k], 2) - 1; };
      const double change = std::clamp(x[k] + residual[k] / local.information(k, k), bound(least_learned_scale),
                                       bound(greatest_learned_scale)) -
                            x[k];
      gain += change * residual[k];
      x[k] += change;
      residual -= change * local.information.col(k);
    }
    if (gain < least_gain / 100) break;
  }
  return x;
}

Vector moved(Vector scales, const Vector& x) {
  for (Index k = 0; k < x.size(); ++k) {
    double& scale = scales[k];
    scale = std::min(scale * std::sqrt(std::max(1 + x[k], 0.0)), greatest_learned_scale);
    if (scale < 2 * least_learned_scale) scale = least_learned_scale;
  }
  return scales;
}

}  // namespace

LearnedScales learn_scales(const RowSource& rows, const Likelihood& likelihood, const Hyperparameters& hyper,
                           Vector start, const Context& context) {
  Vector scales = hyper.scales;
  Approximation fit = laplace_posterior({rows, likelihood, hyper.prior_at(scales)}, std::move(start), context);
  int iterations = fit.iterations;
  int round = 0;
  for (bool gained = true; gained && round < most_rounds; ++round) {
    context.report("learning the prior", round);
    const EvidenceModel local =
        evidence_model_at({rows, likelihood, hyper.prior_at(scales)}, fit.gaussian, hyper.terms, context);
    const Vector step = bounded_step(local, scales);
    const double expected_gain = step.dot(local.gradient) / 2;
    gained = false;
    for (int halvings = 0; !gained && halvings < most_halvings && std::ldexp(expected_gain, -halvings) > least_gain;
         ++halvings) {
      Vector tried = moved(scales, step * std::ldexp(1.0, -halvings));
      Approximation there = laplace_posterior({rows, likelihood, hyper.prior_at(tried)}, fit.gaussian.mean, context);
      iterations += there.iterations;
      if (!(there.log_normaliser > fit.log_normaliser)) continue;
      gained = true;
      scales = std::move(tried);
      fit = std::move(there);
    }
  }
  fit.iterations = iterations;
  return {std::move(scales), round < most_rounds, std::move(fit)};
}

}  // namespace bayeslogit
