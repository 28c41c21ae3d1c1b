#include "bayeslogit/inference/sampling/sampling.hpp"

#include <algorithm>

#include "bayeslogit/inference/sampling/importance.hpp"
#include "bayeslogit/inference/sampling/smc.hpp"

namespace bayeslogit {
namespace {

// Limits follow from the data's shape and never from a clock, so that results repeat.
struct Limits {
  double first_draws;
  double draws;
  double gradients;

  explicit Limits(const WhitenedPosterior& posterior) {
    constexpr double trivial_cycles = 6e7;
    constexpr double work_budget = 3e11;
    constexpr double stored_numbers = 1 << 25;
    const double affordable = work_budget / posterior.cost();
    first_draws = std::clamp(trivial_cycles / posterior.cost(), 2048.0, 16'384.0);
    draws =
        std::clamp(std::min(affordable, stored_numbers / static_cast<double>(posterior.size())), 32'768.0, 262'144.0);
    gradients = std::clamp(affordable / 2, 2e5, 4e7);
  }
};

}  // namespace

SampledPosterior sample_posterior(const Problem& problem, const Gaussian& start, std::uint64_t seed,
                                  const Context& machine, SamplingRoute route, const SamplingTarget& target) {
  // Each batch of draws is a sum over the ranks, so they must take the batches in one order.
  const Context context{problem.rows.communicator().is_single() ? machine.threads : 1, machine.on_progress};
  const WhitenedPosterior posterior(problem, start, context);
  const Limits limits(posterior);
  const Stream stream{seed};

  std::optional<SampledPosterior> direct;
  if (route == SamplingRoute::automatic) {
    WeightedDraws draws([&](Random& random) { return importance_batch(posterior, random); }, stream / 0, "sampling",
                        target);
    draws.extend_to(limits.first_draws, context);
    draws.extend_to_target(limits.draws, limits.draws, context);
    direct = draws.result(posterior, context);
    if (direct->summary.reached_target) return std::move(*direct);
  }
  SampledPosterior tempered =
      sample_by_tempering(problem, start, stream / 1, {limits.gradients, limits.draws, target}, context);
  const bool is_better = tempered.summary.reached_target || !direct || tempered.summary.ess > direct->summary.ess;
  return std::move(is_better ? tempered : *direct);
}

}  // namespace bayeslogit
