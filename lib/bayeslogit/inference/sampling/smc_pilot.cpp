#include "bayeslogit/inference/sampling/smc_pilot.hpp"

#include <algorithm>

#include "bayeslogit/inference/sampling/importance.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t population_batches = 16;
constexpr Index population_size = population_batches * batch_draws;
constexpr double kept_share = 0.7;  // of the effective size, at each rise of β
constexpr int moves_per_rung = 3;
constexpr double target_acceptance = 0.7;

double effective_share(const Vector& log_ratios, double rise) {
  return effective_size(relative_weights(rise * log_ratios)) / static_cast<double>(log_ratios.size());
}

// By bisection of its logarithm, since a steep likelihood allows only a minute first rise.
double largest_rise(const Vector& log_ratios, double room) {
  if (effective_share(log_ratios, room) >= kept_share) return room;
  double low = 1e-30;
  double high = room;
  while (high > 1.01 * low) {
    const double middle = std::sqrt(low * high);
    (effective_share(log_ratios, middle) >= kept_share ? low : high) = middle;
  }
  return low;
}

class Population {
 public:
  Population(const WhitenedPosterior& target, Stream stream, const Context& context)
      : target_(target), stream_(stream), context_(context), batches_(population_batches) {
    for_each_batch(
        [&](std::size_t i, Random& random) { batches_[i] = Particles::at(target, target.proposal().draw(random)); });
  }

  double evaluations() const { return evaluations_; }

  Vector log_ratios() const {
    Vector all(population_size);
    for (Index i = 0; i < std::ssize(batches_); ++i)
      all.segment(i * batch_draws, batch_draws) = batches_[i].log_ratios();
    return all;
  }

  Matrix positions() const {
    Matrix all(target_.size(), population_size);
    for (Index i = 0; i < std::ssize(batches_); ++i) all.middleCols(i * batch_draws, batch_draws) = batches_[i].z;
    return all;
  }

  void select(const Vector& weights) {
    Random random(stream_ / stages_++);
    const std::vector<Index> parents = resample(weights, population_size, random);
    const std::vector<Particles> old = batches_;
    for (Index i = 0; i < population_size; ++i) {
      batches_[i / batch_draws].copy(i % batch_draws, old[parents[i] / batch_draws], parents[i] % batch_draws);
    }
  }

  // Tunes the rung's step as it goes.
  void move(Rung& rung) {
    for (int round = 0; round < moves_per_rung; ++round) {
      Vector acceptance(population_batches);
      for_each_batch([&](std::size_t i, Random& random) {
        batches_[i].stretch(target_, rung.beta, random);
        acceptance[static_cast<Index>(i)] = batches_[i].move(target_, rung, random);
      });
      evaluations_ += population_size * (rung.leapfrog_steps() + 1.0);
      rung.step *= std::exp(2 * (acceptance.mean() - target_acceptance));
    }
  }

 private:
  void for_each_batch(const std::function<void(std::size_t, Random&)>& job) {
    const Stream stage = stream_ / stages_++;
    for_each_index(context_.workers(), batches_.size(), [&](std::size_t i, int worker) {
      if (worker == 0) context_.report("tempering", static_cast<double>(stages_));
      Random random(stage / i);
      job(i, random);
    });
  }

  const WhitenedPosterior& target_;
  Stream stream_;
  const Context& context_;
  std::vector<Particles> batches_;
  std::uint64_t stages_ = 0;
  double evaluations_ = population_size;
};

// The particles' mean and covariance, each shrunk towards the frame's by the share of the difference that noise
// explains.
std::optional<Gaussian> refitted_reference(const WhitenedPosterior& target, Matrix z) {
  // A heavy tail may have no moments, so the farthest twentieth are drawn in.
  const Vector radii = z.colwise().norm();
  Vector sorted = radii;
  double* const limit = sorted.data() + population_size * 19 / 20;
  std::nth_element(sorted.data(), limit, sorted.data() + population_size);
  for (Index j = 0; j < z.cols(); ++j) z.col(j) *= std::min(1.0, *limit / radii[j]);

  const auto dimension = static_cast<double>(z.rows());
  const Vector mean = z.rowwise().mean();
  z.colwise() -= mean;
  Matrix excess = product(z, z.transpose()) / population_size;
  excess.diagonal().array() -= 1;
  constexpr double independent = population_size / 2.0;  // relatives are still alike
  const double mean_trust = std::max(0.0, 1 - dimension / independent / mean.squaredNorm());
  const double covariance_trust = std::max(0.0, 1 - dimension * (dimension + 1) / independent / excess.squaredNorm());
  // About what the frame's error adds to the variance of the log weights.
  if (mean_trust * mean.squaredNorm() + covariance_trust * excess.squaredNorm() / 2 < 0.25) return std::nullopt;
  excess *= covariance_trust;
  excess.diagonal().array() += 1;
  return target.unwhitened(mean_trust * mean, excess);
}

}  // namespace

std::vector<Rung> Path::ladder(int count) const {
  std::vector<Rung> ladder;
  std::size_t above = 1;
  for (int i = 1; i < count; ++i) {
    const double distance = length() * i / count;
    while (distances[above] < distance) ++above;
    const double share = (distance - distances[above - 1]) / (distances[above] - distances[above - 1]);
    ladder.push_back({std::lerp(rungs[above - 1].beta, rungs[above].beta, share),
                      std::lerp(rungs[above - 1].step, rungs[above].step, share)});
  }
  ladder.push_back(rungs.back());
  return ladder;
}

Pilot run_pilot(const WhitenedPosterior& target, Stream stream, double budget, const Context& context) {
  Population population(target, stream, context);
  Rung rung{0, std::pow(static_cast<double>(target.size()), -0.25)};
  Path path{{rung}, {0}};
  while (rung.beta < 1) {
    const Vector log_ratios = population.log_ratios();
    const double room = 1 - rung.beta;
    const double rise = population.evaluations() < budget ? largest_rise(log_ratios, room) : room;
    rung.beta = rise == room ? 1 : rung.beta + rise;
    population.select(relative_weights(rise * log_ratios));
    population.move(rung);
    path.rungs.push_back(rung);
    path.distances.push_back(path.length() + std::sqrt(std::max(-std::log(effective_share(log_ratios, rise)), 1e-6)));
  }
  return {std::move(path), refitted_reference(target, population.positions()), population.evaluations()};
}

}  // namespace bayeslogit
