#include "bayeslogit/analysis/effects/averaging/weight_draws.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "bayeslogit/inference/fit/draws.hpp"

namespace bayeslogit {

namespace {

void add_new_levels(const Encoding& encoding, Index spare_levels, Stream stream, WeightDraws& draws) {
  std::vector<LevelRange> wider;
  Index size = 0;
  for (const GroupTerm& term : encoding.groups)
    size = wider.emplace_back(LevelRange{size, term.levels() + spare_levels, term.effects()}).end();
  if (size == draws.first_fixed) return;
  const Index fixed = draws.weights.rows() - draws.first_fixed;
  Matrix weights = Matrix::Zero(size + fixed, draws.weights.cols());
  weights.bottomRows(fixed) = draws.weights.bottomRows(fixed);
  for (std::size_t t = 0; t < wider.size(); ++t) {
    const LevelRange& known = draws.ranges[t];
    weights.middleRows(wider[t].start, known.size()) = draws.weights.middleRows(known.start, known.size());
    for (Index s = 0; s < draws.count(); ++s) {
      Random random(stream / t / s);
      const Matrix root = draws.covariances[s][t].llt().matrixL();
      const Matrix effects = root.lazyProduct(random.normals(known.effects, wider[t].levels - known.levels));
      std::copy_n(effects.data(), effects.size(), weights.col(s).data() + wider[t].first_of(known.levels));
    }
  }
  draws.weights = std::move(weights);
  draws.first_fixed = size;
  draws.ranges = std::move(wider);
}

}  // namespace

WeightDraws::WeightDraws(const Encoding& encoding, const Posterior& posterior, Index most, Index spare_levels,
                         Stream stream, const Context& context) {
  const GroupPosterior* groups = posterior.groups.get();
  const Index size = groups ? groups->mean.size() : posterior.gaussian.size();
  Index wanted = size > 256 ? std::min<Index>(most, 1'000) : most;
  constexpr Index most_numbers = 40'000'000;
  if (groups) wanted = std::clamp(most_numbers / size, std::min<Index>(wanted, 40), wanted);
  const Index thresholds = encoding.outcome.likelihood().ordered_thresholds(Layout(encoding).shape);
  auto drawn = draw_from(posterior, wanted, stream, thresholds, Spacing::balanced, context);
  weights = std::move(drawn.weights);
  weights.conservativeResize(size, weights.cols() + 1);
  if (!groups) {
    weights.col(count()) =
        posterior.has_draws() ? Vector(weights.leftCols(count()).rowwise().mean()) : posterior.gaussian.mean;
    return;
  }
  weights.col(count()) = groups->mean;
  for (Index s = 0; s < count(); ++s) covariances.push_back(covariances_of(drawn.spreads.col(s), groups->covariances));
  covariances.push_back(groups->covariances);
  first_fixed = groups->group_size();
  ranges = groups->ranges;
  add_new_levels(encoding, spare_levels, stream / 1, *this);
}

}  // namespace bayeslogit
