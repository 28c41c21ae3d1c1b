#include "bayeslogit/effects/weight_draws.hpp"

#include <algorithm>

namespace bayeslogit {

WeightDraws::WeightDraws(const Posterior& posterior, Index most, Stream stream, const Context& context)
    : groups(posterior.groups.get()) {
  const Index size = groups ? groups->mean.size() : posterior.gaussian.size();
  const Index wanted = size > 256 ? std::min<Index>(most, 1'000) : most;
  if (groups) {
    constexpr Index most_numbers = 40'000'000;
    GroupPosterior::Draws drawn =
        groups->draw(std::clamp(most_numbers / size, std::min<Index>(wanted, 40), wanted), stream.key, context);
    weights = std::move(drawn.weights);
    // The draws' own mean is known, so they are centred on it.
    weights.colwise() += (groups->mean - weights.rowwise().mean()).eval();
    weights.conservativeResize(size, weights.cols() + 1);
    weights.col(count()) = groups->mean;
    for (Index s = 0; s < count(); ++s)
      covariances.push_back(covariances_of(drawn.spreads.col(s), groups->covariances));
    covariances.push_back(groups->covariances);
    first_fixed = groups->group_size();
    return;
  }
  const Index draws = posterior.has_draws() ? std::min(wanted, posterior.draws.cols()) : wanted;
  weights.resize(size, draws + 1);
  if (posterior.has_draws()) {
    weights.leftCols(draws) = posterior.draws.leftCols(draws);
    weights.col(draws) = weights.leftCols(draws).rowwise().mean();
    return;
  }
  const Matrix departures =
      posterior.gaussian.covariance->colour_each(Random(stream).normals(size, draws / 2), context);
  weights.colwise() = posterior.gaussian.mean;
  weights.leftCols(draws / 2) += departures;
  weights.middleCols(draws / 2, draws / 2) -= departures;
}

}  // namespace bayeslogit
