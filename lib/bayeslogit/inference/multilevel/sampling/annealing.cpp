#include "bayeslogit/inference/multilevel/sampling/annealing.hpp"

#include <algorithm>
#include <cmath>
#include "bayeslogit/inference/sampling/importance.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {

namespace {

// The standard error of the log evidence that is sought while gradients are few, and after that.
constexpr double first_se = 0.04;
constexpr double later_se = 0.1;
constexpr double few_gradients = 4e4;
constexpr Index particles_per_round = 64;

// The variance of the excess under N(0, I). A ladder of that many rungs leaves log weights with a variance near 1.
double variance_of_excess(const Transport& transport, const Vector& theta, Random random) {
  const std::optional<Transport::Frame> frame = transport.frame(theta);
  Vector values = Vector::Zero(32);
  for (double& value : values) value = frame ? Transport::point(*frame, random.normals(transport.size(), 1)).excess : 0;
  values = values.array().isFinite().select(values, values.maxCoeff());  // outside the support, a draw weighs nothing
  return (values.array() - values.mean()).square().mean();
}

}  // namespace

AnnealedEvidence anneal(const Transport& transport, const ThetaProposal& proposal, double step, double most_gradients,
                        Stream stream, const Context& context) {
  const int steps = static_cast<int>(std::ceil(0.9 / step));
  const double wanted_rungs = std::ceil(2 * variance_of_excess(transport, proposal.mean(), Random(stream / 0)));
  const double affordable_rungs = most_gradients / (2 * particles_per_round * steps);
  if (!(wanted_rungs < 4 * affordable_rungs)) return {};
  const int rungs = static_cast<int>(std::max(std::min(wanted_rungs, affordable_rungs), 1.0));
  const auto log_weight = [&](Random random) {
    const Vector theta = proposal.draw(random);
    const std::optional<Transport::Frame> frame = transport.frame(theta);
    if (!frame) return -HUGE_VAL;
    Transport::Point point = Transport::point(*frame, random.normals(transport.size(), 1));
    double sum = point.excess;
    for (int rung = 1; rung < rungs; ++rung) {
      hamiltonian_move(*frame, static_cast<double>(rung) / rungs, step, steps, point, random);
      sum += point.excess;
    }
    return std::isnan(sum) ? -HUGE_VAL : sum / rungs - proposal.log_density(theta);
  };

  Vector log_weights;
  for (;;) {
    const Index first = log_weights.size();
    log_weights.conservativeResize(first + particles_per_round);
    for_each_index(context.workers(), particles_per_round, [&](std::size_t i, int worker) {
      const Index particle = first + static_cast<Index>(i);
      if (worker == 0) context.report("sampling the evidence", static_cast<double>(particle));
      log_weights[particle] = log_weight(Random(stream / 1 / particle));
    });
    const Vector weights = relative_weights(log_weights);
    const auto count = static_cast<double>(weights.size());
    const double se = std::sqrt(std::max(1 / effective_size(weights) - 1 / count, 0.0));
    // A small sample has not yet seen its largest weights.
    const bool is_enough =
        se < (count * rungs * steps < few_gradients ? first_se : later_se) && (count * rungs >= 2000 && first > 0);
    if (is_enough || (count + particles_per_round) * rungs * steps > most_gradients)
      return {log_weights.maxCoeff() + std::log(weights.mean()), se};
  }
}

}  // namespace bayeslogit
