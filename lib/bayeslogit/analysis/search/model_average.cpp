#include "bayeslogit/analysis/search/model_average.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "bayeslogit/inference/sampling/importance.hpp"
#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit {
namespace {

constexpr Index pairs = kept_draws / 2;

struct Allocation {
  Index model = 0;
  Index first = 0;
  Index draws = 0;
};

// Systematic sampling of `lots` equal lots of draws.
std::vector<Allocation> allocate(const Vector& shares, Index lots, Random& random) {
  std::map<Index, Index> counts;
  for (const Index model : resample(shares, lots, random)) counts[model] += kept_draws / lots;
  std::vector<Allocation> allocations;
  allocations.reserve(counts.size());
  Index first = 0;
  for (const auto& [model, draws] : counts) allocations.push_back({model, std::exchange(first, first + draws), draws});
  return allocations;
}

Matrix draws_from(const Posterior& posterior, Index count, Random& random) {
  if (posterior.has_draws()) return posterior.draws.leftCols(count);
  const Gaussian& gaussian = posterior.gaussian;
  Matrix draws(gaussian.size(), count);
  for (Index j = 0; j < count; j += 2) {
    const Vector deviation = gaussian.covariance->colour(random.normals(gaussian.size(), 1));
    draws.col(j) = gaussian.mean + deviation;
    draws.col(j + 1) = gaussian.mean - deviation;
  }
  return draws;
}

// A term that no draw has would have no variance, so a trace of the whole model's covariance is added. They are
// found where the whole model's Gaussian is standard, which keeps their digits on ill-conditioned data.
Gaussian moments_of(const Matrix& draws, const SubsetFitter& fitter, const Context& context) {
  const Gaussian& whole = fitter.whole().laplace.gaussian;
  const Gaussian reference{whole.mean, dense_covariance(whole.covariance->dense())};
  const Vector mean = draws.rowwise().mean();
  const Matrix z = product(reference.covariance->dense().lower().transpose(), Matrix(draws.colwise() - mean));
  Matrix covariance = product(z, z.transpose()) / static_cast<double>(draws.cols());
  covariance.diagonal().array() += 1e-10 * covariance.diagonal().maxCoeff();
  std::optional<Gaussian> moments =
      WhitenedPosterior(fitter.problem(), reference, context).unwhitened(Vector::Zero(mean.size()), covariance);
  if (!moments) fail(Fault::fit, "the model average has no finite covariance. Try a prior with lighter tails.");
  return {mean, std::move(moments->covariance)};
}

}  // namespace

ModelAverage average_models(const std::vector<ScoredSubset>& models, const SubsetFitter& fitter,
                            const SearchOptions& options, const Context& context) {
  const Stream stream = Stream{options.seed} / 0xA7;
  Random random(stream);
  Vector shares(std::ssize(models));
  for (Index i = 0; i < shares.size(); ++i) shares[i] = models[i].share;

  // Larger lots fall to fewer models, and leave the average unbiased.
  ModelAverage average;
  std::vector<Allocation> allocations;
  for (const Index lots : {pairs, pairs / 2, pairs / 4, pairs / 8, pairs / 16, pairs / 40}) {
    allocations = allocate(shares, lots, random);
    average.coarse = lots < pairs;
    if (allocations.size() <= affordable_refits(fitter, options)) break;
  }
  average.models = allocations.size();

  Matrix& draws = average.posterior.draws;
  draws = zero_matrix(fitter.rows().shape().size(), kept_draws);
  fitter.for_each(allocations.size(), "averaging models", context, [&](std::size_t i, const Context& inner) {
    const auto [model, first, count] = allocations[i];
    const TermSet& terms = models[model].terms;
    Random own(stream / i);
    const Fit fit = fitter.posterior(terms, options.method, (stream / i).key, inner);
    const std::vector<Index> sources = fitter.sources(terms);
    draws(Places(sources), Eigen::seqN(first, count)) = draws_from(fit.posterior, count, own);
  });
  for (Index j = 1; j < kept_draws; ++j) draws.col(j).swap(draws.col(random.below(j + 1)));
  average.posterior.gaussian = moments_of(draws, fitter, context);
  return average;
}

}  // namespace bayeslogit
