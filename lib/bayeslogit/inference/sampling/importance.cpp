#include "bayeslogit/inference/sampling/importance.hpp"

#include <algorithm>

#include "bayeslogit/inference/sampling/pareto.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

SamplingSummary summarise(const Vector& weights, const SamplingTarget& target) {
  SamplingSummary summary{.ess = effective_size(weights), .pareto_k = pareto_k(weights)};
  summary.log_evidence_se = std::sqrt(std::max(1 / summary.ess - 1 / static_cast<double>(weights.size()), 0.0));
  summary.reached_target = summary.ess >= target.ess && summary.log_evidence_se <= target.log_evidence_se &&
                           summary.pareto_k <= worst_pareto_k;
  return summary;
}

}  // namespace

DrawnBatch importance_batch(const WhitenedPosterior& posterior, Random& random) {
  Matrix z = posterior.proposal().draw(random);
  Vector log_weights =
      posterior.at(z, Gradients::without).values - posterior.proposal().at(z, Gradients::without).values;
  return {std::move(z), std::move(log_weights)};
}

Vector relative_weights(const Vector& log_weights) {
  const double largest = log_weights.maxCoeff();
  if (!std::isfinite(largest)) fail(Fault::fit, "the posterior density is not finite at any draw.");
  return log_weights.unaryExpr([&](double value) { return std::exp(value - largest); });  // Eigen's never gives 0
}

double effective_size(const Vector& weights) { return std::pow(weights.sum(), 2) / weights.squaredNorm(); }

std::vector<Index> resample(const Vector& weights, Index count, Random& random) {
  const double spacing = weights.sum() / static_cast<double>(count);
  const double phase = random.uniform();
  std::vector<Index> chosen(count);
  Index source = 0;
  double reached = weights[0];
  for (Index i = 0; i < count; ++i) {
    while (reached <= (i + phase) * spacing && source + 1 < weights.size()) reached += weights[++source];
    chosen[i] = source;
    std::swap(chosen[i], chosen[random.below(i + 1)]);
  }
  return chosen;
}

double WeightedDraws::needed() const {
  const double waste = static_cast<double>(count()) / summary_.ess;
  return std::max(target_.ess * waste, (waste - 1) / (target_.log_evidence_se * target_.log_evidence_se));
}

void WeightedDraws::extend_to(double count, const Context& context) {
  const std::size_t first = batches_.size();
  const auto end = static_cast<std::size_t>(std::ceil(count / batch_draws));
  if (end <= first) return;
  batches_.resize(end);
  log_weights_.conservativeResize(static_cast<Index>(end) * batch_draws);
  for_each_index(context.workers(), end - first, [&](std::size_t job, int worker) {
    const std::size_t index = first + job;
    if (worker == 0) context.report(stage_, static_cast<double>(index), static_cast<double>(end));
    Random random(stream_ / index);
    DrawnBatch batch = source_(random);
    batches_[index] = std::move(batch.z);
    log_weights_.segment(static_cast<Index>(index) * batch_draws, batch_draws) = batch.log_weights;
  });
  summary_ = summarise(relative_weights(log_weights_), target_);
}

void WeightedDraws::extend_to_target(double most, double give_up, const Context& context) {
  while (!summary_.reached_target && count() < most && needed() <= give_up) {
    // A margin, so that runs seldom end just because their last draws were lucky. A heavy tail needs a longer look.
    const double growth = summary_.pareto_k > worst_pareto_k ? 2 : 1.1;
    extend_to(std::min(std::max(1.15 * needed(), growth * static_cast<double>(count())), most), context);
  }
}

Gaussian WeightedDraws::moments(const WhitenedPosterior& posterior, const Vector& shares,
                                const Context& context) const {
  const Index size = posterior.size();
  const auto shares_of = [&](std::size_t i) {
    return shares.segment(static_cast<Index>(i) * batch_draws, batch_draws);
  };
  Vector mean = Vector::Zero(size);
  for (std::size_t i = 0; i < batches_.size(); ++i) mean.noalias() += batches_[i] * shares_of(i);

  constexpr std::size_t chunks = 8;
  std::vector<Matrix> parts(context.workers());
  Matrix covariance = zero_matrix(size, size);
  const auto gather = [&](std::size_t chunk, int worker) {
    parts[worker].setZero(size, size);
    for (std::size_t i = chunk; i < batches_.size(); i += chunks) {
      const Matrix scaled = (batches_[i].colwise() - mean) * shares_of(i).cwiseSqrt().asDiagonal();
      add_product(parts[worker], 1, scaled, scaled.transpose());
    }
  };
  for_each_in_order(context.workers(), chunks, gather, [&](std::size_t, int worker) { covariance += parts[worker]; });

  if (summary_.ess < 2.0 * size) {
    // Too few draws count to span M dimensions, so the frame is given the say of M more.
    const double trust = summary_.ess / (summary_.ess + size);
    covariance *= trust;
    covariance.diagonal().array() += 1 - trust;
  }
  std::optional<Gaussian> gaussian = posterior.unwhitened(mean, covariance);
  if (!gaussian) fail(Fault::fit, "the draws have no finite covariance. Try a prior with lighter tails.");
  return std::move(*gaussian);
}

SampledPosterior WeightedDraws::result(const WhitenedPosterior& posterior, const Context& context) const {
  const Vector weights = relative_weights(log_weights_);
  Random random(stream_ / batches_.size());
  Matrix z(posterior.size(), kept_draws);
  Index column = 0;
  for (const Index i : resample(weights, kept_draws, random)) {
    z.col(column++) = batches_[i / batch_draws].col(i % batch_draws);
  }
  return {moments(posterior, weights / weights.sum(), context), posterior.weights_at(z),
          log_weights_.maxCoeff() + std::log(weights.mean()), summary_};
}

}  // namespace bayeslogit
