// Independent draws zi with weights ri, whose mean estimates the evidence without bias:
//
//   ESS = (Σ r)² / Σ r²        se(ln evidence)² = 1/ESS − 1/N
#pragma once

#include <functional>
#include <vector>

#include "bayeslogit/inference/sampling/sampling.hpp"
#include "bayeslogit/inference/sampling/target.hpp"

namespace bayeslogit {

struct DrawnBatch {
  Matrix z;
  Vector log_weights;
};

// From the proposal, weighted by the posterior's density over the proposal's.
DrawnBatch importance_batch(const WhitenedPosterior& posterior, Random& random);

// Each over the largest.
Vector relative_weights(const Vector& log_weights);
double effective_size(const Vector& weights);
// `count` indices, each as often as its share of the weights says, rounded up or down. In random order.
std::vector<Index> resample(const Vector& weights, Index count, Random& random);

class WeightedDraws {
 public:
  // Threads may call it at once.
  using Source = std::function<DrawnBatch(Random& random)>;

  WeightedDraws(Source source, Stream stream, std::string_view stage, const SamplingTarget& target)
      : source_(std::move(source)), stream_(stream), stage_(stage), target_(target) {}

  Index count() const { return log_weights_.size(); }
  const SamplingSummary& summary() const { return summary_; }
  // How many draws the targets take, at the efficiency seen so far.
  double needed() const;

  // Until there are at least `count`.
  void extend_to(double count, const Context& context);
  // Until the targets are met, or there are `most`, or it is plain that `give_up` would not be enough.
  void extend_to_target(double most, double give_up, const Context& context);

  SampledPosterior result(const WhitenedPosterior& posterior, const Context& context) const;

 private:
  Gaussian moments(const WhitenedPosterior& posterior, const Vector& shares, const Context& context) const;

  Source source_;
  Stream stream_;
  std::string_view stage_;
  SamplingTarget target_;
  std::vector<Matrix> batches_;
  Vector log_weights_;
  SamplingSummary summary_;
};

}  // namespace bayeslogit
