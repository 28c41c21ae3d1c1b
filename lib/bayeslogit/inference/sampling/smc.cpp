#include "bayeslogit/inference/sampling/smc.hpp"

#include <algorithm>

#include "bayeslogit/inference/sampling/importance.hpp"
#include "bayeslogit/inference/sampling/smc_pilot.hpp"

namespace bayeslogit {
namespace {

constexpr int most_pilots = 6;
constexpr double trial_draws = 1024;
// A ladder that takes more draws than this is better made longer.
constexpr double worthwhile_draws = 30'000;
// What a good ladder takes, and so what the longest ladder must leave room for.
constexpr double usual_draws = 8192;

DrawnBatch climb(const WhitenedPosterior& target, const std::vector<Rung>& ladder, Random& random) {
  Particles particles = Particles::at(target, target.proposal().draw(random));
  Vector log_weights = Vector::Zero(batch_draws);
  double beta = 0;
  for (const Rung& rung : ladder) {
    if (rung.beta > beta) log_weights += (rung.beta - beta) * particles.log_ratios();
    beta = rung.beta;
    particles.stretch(target, beta, random);
    particles.move(target, rung, random);
  }
  return {std::move(particles.z), std::move(log_weights)};
}

double evaluations_per_draw(const std::vector<Rung>& ladder) {
  double total = 1;
  for (const Rung& rung : ladder) total += rung.leapfrog_steps() + 1;
  return total;
}

// Moves the frame while that shortens the path, and returns the path from there. Particles that mix slowly can
// suggest a frame that is only their own noise.
Path adapt_reference(const Problem& problem, WhitenedPosterior& target, Stream stream, double& budget,
                     const Context& context) {
  const double reserve = budget * 2 / 3;
  const double each = budget / 6;
  Pilot pilot = run_pilot(target, stream / 0, each, context);
  budget -= pilot.evaluations;
  for (int round = 1; round < most_pilots && pilot.better_reference && budget - pilot.evaluations > reserve; ++round) {
    WhitenedPosterior moved(problem, std::move(*pilot.better_reference), context);
    Pilot next = run_pilot(moved, stream / round, each, context);
    budget -= next.evaluations;
    if (next.path.length() >= pilot.path.length()) break;
    target = std::move(moved);
    pilot = std::move(next);
  }
  return std::move(pilot.path);
}

}  // namespace

SampledPosterior sample_by_tempering(const Problem& problem, const Gaussian& start, Stream stream,
                                     const TemperingLimits& limits, const Context& context) {
  WhitenedPosterior target(problem, start, context);
  double budget = limits.evaluations;
  const Path path = adapt_reference(problem, target, stream / 0, budget, context);
  const double per_rung = evaluations_per_draw(path.ladder(10)) / 10;

  // With perfect moves, the log weights would have a variance of length² over the number of rungs.
  double wanted = std::max(3.0, 3 * path.length() * path.length());
  for (int attempt = 1;; ++attempt) {
    const double affordable = std::max(1.0, budget / (usual_draws * per_rung));
    const std::vector<Rung> ladder = path.ladder(static_cast<int>(std::ceil(std::min(wanted, affordable))));
    const double each = evaluations_per_draw(ladder);
    const double most = std::min(limits.draws, budget / each);
    const bool is_last = 2 * wanted > affordable;

    WeightedDraws draws([&](Random& random) { return climb(target, ladder, random); }, stream / attempt, "tempering",
                        limits.target);
    draws.extend_to(trial_draws, context);
    if (is_last) {
      draws.extend_to_target(most, std::numeric_limits<double>::infinity(), context);
    } else {
      const double share = std::min(worthwhile_draws, most / 2);
      draws.extend_to_target(share, share, context);
    }
    if (is_last || draws.summary().reached_target) {
      SampledPosterior result = draws.result(target, context);
      result.summary.tempered = true;
      return result;
    }
    budget -= each * static_cast<double>(draws.count());
    wanted *= 3;
  }
}

}  // namespace bayeslogit
