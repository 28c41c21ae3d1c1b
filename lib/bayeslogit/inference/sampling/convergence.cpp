#include "bayeslogit/inference/sampling/convergence.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {
namespace {

// Replaces each draw by the normal quantile of its rank among all of them. Ties share their mean rank.
Matrix normal_scores(Matrix draws) {
  std::vector<std::pair<double, Index>> sorted(draws.size());
  for (Index i = 0; i < draws.size(); ++i) sorted[i] = {draws(i), i};
  std::ranges::sort(sorted);
  for (std::size_t first = 0, end = 0; first < sorted.size(); first = end) {
    while (end < sorted.size() && sorted[end].first == sorted[first].first) ++end;
    const double rank = static_cast<double>(first + 1 + end) / 2;
    const double score = normal_quantile((rank - 0.375) / (static_cast<double>(sorted.size()) + 0.25));
    for (std::size_t i = first; i < end; ++i) draws(sorted[i].second) = score;
  }
  return draws;
}

// Gelman et al., Bayesian Data Analysis, 3rd edition, 11.4 and 11.5.
ChainConvergence convergence_of_halves(Matrix halves) {
  const Index length = halves.rows();
  const auto n = static_cast<double>(length);
  const auto count = static_cast<double>(halves.cols());
  const Vector means = halves.colwise().mean();
  halves.rowwise() -= means.transpose();
  const double within = halves.squaredNorm() / (count * (n - 1));
  const double pooled = within * (n - 1) / n + (means.array() - means.mean()).square().sum() / (count - 1);
  if (!(within > 1e-20)) return {0, HUGE_VAL};
  const auto autocorrelation = [&](Index lag) {
    return 1 -
           (within - halves.topRows(length - lag).cwiseProduct(halves.bottomRows(length - lag)).sum() / (count * n)) /
               pooled;
  };
  // Geyer's rule: add pairs of lags while they are positive, and never let them grow.
  double time = -1;
  double last = HUGE_VAL;
  for (Index lag = 0; lag + 1 < length; lag += 2) {
    last = std::min(last, autocorrelation(lag) + autocorrelation(lag + 1));
    if (last <= 0) break;
    time += 2 * last;
  }
  return {count * n / std::max(time, 0.5), std::sqrt(pooled / within)};
}

}  // namespace

ChainConvergence convergence_of(const Matrix& chains) {
  if (!chains.allFinite()) return {0, HUGE_VAL};
  const Matrix halves = Matrix::Map(chains.data(), chains.rows() / 2, 2 * chains.cols());
  std::vector<double> values(chains.data(), chains.data() + chains.size());
  const double median = quantile(values, 0.5);
  const ChainConvergence bulk = convergence_of_halves(normal_scores(halves));
  // Distances from the median show chains that agree on the centre but not on the spread.
  const ChainConvergence folded = convergence_of_halves(normal_scores((halves.array() - median).abs()));
  return {bulk.ess, std::max(bulk.r_hat, folded.r_hat)};
}

}  // namespace bayeslogit
