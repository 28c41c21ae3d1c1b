#include "bayeslogit/inference/hyper/learn_scales.hpp"

#include <algorithm>

#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit {
namespace {

constexpr int most_rounds = 200;
constexpr int most_halvings = 8;

// In x = Δ(s²)/s², the evidence is about E + ½ gradientᵀx − ¼ xᵀ·information·x.
struct EvidenceModel {
  Vector gradient;
  Matrix information;
};

// For each weight, the scale that it has. Those with a fixed prior have the number after the last.
std::vector<Index> scale_of_each_weight(const Prior& prior, std::span<const LearnedScale> scales) {
  std::vector<Index> scale_of(prior.coordinates().rows(), std::ssize(scales));
  for (Index k = 0; k < std::ssize(scales); ++k) {
    for (const std::size_t t : scales[k].terms)
      std::fill_n(scale_of.begin() + prior.terms()[t]->scale().start, prior.terms()[t]->scale().size, k);
  }
  return scale_of;
}

// Whether the evidence may rise faster than ln s. Most fits end here, without a pass over the rows or an M × M product.
// A few draws give tr C where the weights are many, and δ is allowed an sd along u, or half of u.
bool may_widen(const Prior& prior, const Gaussian& fit, const LearnedScale& scale, const Context& context) {
  constexpr Index draws = 16;
  const Index size = fit.size();
  const Matrix probes = size <= 8 * draws
                            ? Matrix(Matrix::Identity(size, size))
                            : Matrix(Random(Stream{0} / 0x9C).normals(size, draws).cwiseSign() / std::sqrt(draws));
  const Matrix spread = prior.standardise(fit.covariance->colour_each(probes, context));
  const Vector u = prior.standardise(fit.mean);
  const std::vector<Index> scale_of = scale_of_each_weight(prior, {&scale, 1});
  double squares = 0;
  double trace = 0;
  double count = 0;
  for (Index j = 0; j < size; ++j) {
    if (scale_of[j] != 0) continue;
    squares += u[j] * u[j];
    trace += spread.row(j).squaredNorm();
    count += 1;
  }
  const double by_shift = std::min(squares, 2 * std::sqrt(squares * trace));
  const double noise = probes.cols() == size ? 0 : 3 * std::sqrt(2 * std::clamp(count - trace, 0.0, trace) / draws);
  return squares + trace - count + by_shift + noise > 1;
}

EvidenceModel evidence_model_at(const LaplaceFit& fit, std::span<const LearnedScale> scales, const Context& context) {
  const Prior& prior = fit.prior();
  const Gaussian& q = fit.laplace().gaussian;
  const Matrix half = prior.standardise(q.covariance->matrix(context));
  const Matrix determined = Matrix::Identity(q.size(), q.size()) - prior.standardise(half.transpose());
  const Vector u = prior.standardise(q.mean);
  const Vector shift = prior.standardise(fit.mean_shift());

  const auto count = std::ssize(scales);
  const std::vector<Index> scale_of = scale_of_each_weight(prior, scales);
  EvidenceModel local{Vector::Zero(count + 1), Matrix::Zero(count + 1, count + 1)};
  for (Index j = 0; j < q.size(); ++j) {
    local.gradient[scale_of[j]] += u[j] * (u[j] + 2 * shift[j]) - determined(j, j);
    for (Index i = 0; i < q.size(); ++i)
      local.information(scale_of[i], scale_of[j]) += determined(i, j) * determined(i, j);
  }
  for (Index k = 0; k < count; ++k) {
    if (!scales[k].only_widens) continue;
    // The term −ln s counts as one more weight that is known to be 0.
    local.gradient[k] -= 1;
    local.information(k, k) += 1;
  }
  return {local.gradient.head(count), local.information.topLeftCorner(count, count)};
}

// The best x that keeps each scale within its bounds, by coordinate ascent.
Vector bounded_step(const EvidenceModel& local, const Vector& scales, const Vector& least) {
  Vector x = Vector::Zero(local.gradient.size());
  Vector residual = local.gradient;
  for (int sweep = 0; sweep < 100; ++sweep) {
    double gain = 0;
    for (Index k = 0; k < x.size(); ++k) {
      if (!(local.information(k, k) > 0)) continue;
      const auto bound = [&](double scale) { return std::pow(scale / scales[k], 2) - 1; };
      const double change =
          std::clamp(x[k] + residual[k] / local.information(k, k), bound(least[k]), bound(greatest_learned_scale)) -
          x[k];
      gain += change * residual[k];
      x[k] += change;
      residual -= change * local.information.col(k);
    }
    if (gain < 1e-7) break;
  }
  return x;
}

Vector moved(Vector scales, const Vector& x, const Vector& least) {
  for (Index k = 0; k < x.size(); ++k) {
    double& scale = scales[k];
    scale = std::min(scale * std::sqrt(std::max(1 + x[k], 0.0)), greatest_learned_scale);
    if (scale < least[k] + least_learned_scale) scale = least[k];
  }
  return scales;
}

}  // namespace

LearnedScales learn_scales(LaplaceFit& fit, const Hyperparameters& hyper, const Context& context) {
  LearnedScales learned{Vector(std::ssize(hyper.scales))};
  Vector least = learned.scales;
  for (Index k = 0; k < least.size(); ++k) {
    learned.scales[k] = hyper.scales[k].start;
    least[k] = hyper.scales[k].only_widens ? hyper.scales[k].start : least_learned_scale;
  }
  const auto stays = [&](const LearnedScale& scale) {
    return scale.only_widens && !may_widen(fit.prior(), fit.laplace().gaussian, scale, context);
  };
  if (std::ranges::all_of(hyper.scales, stays)) return learned;

  Approximation best = fit.laplace();
  const double least_gain = std::max(hyper.least_gain, fit.resolution());
  int round = 0;
  for (bool gained = true; gained && round < most_rounds; ++round) {
    context.report("learning the prior", round);
    const EvidenceModel local = evidence_model_at(fit, hyper.scales, context);
    const Vector step = bounded_step(local, learned.scales, least);
    const double expected_gain = step.dot(local.gradient) / 2;
    gained = false;
    for (int halvings = 0; !gained && halvings < most_halvings && std::ldexp(expected_gain, -halvings) > least_gain;
         ++halvings) {
      Vector tried = moved(learned.scales, step * std::ldexp(1.0, -halvings), least);
      learned.iterations += fit.laplace().iterations;
      fit.refit(hyper.prior_at(tried), nullptr);
      if (!(fit.laplace().log_normaliser > best.log_normaliser)) continue;
      gained = true;
      learned.scales = std::move(tried);
      best = fit.laplace();
    }
  }
  if (fit.laplace().gaussian.covariance != best.gaussian.covariance) fit.refit(hyper.prior_at(learned.scales), &best);
  learned.converged = round < most_rounds;
  return learned;
}

}  // namespace bayeslogit
