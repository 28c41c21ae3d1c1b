#include "bayeslogit/inference/sampling/convergence.hpp"

#include <algorithm>
#include <cmath>

namespace bayeslogit {

ChainConvergence convergence_of(const Matrix& chains) {
  const Index length = chains.rows() / 2;
  const auto n = static_cast<double>(length);
  Matrix halves = Matrix::Map(chains.data(), length, 2 * chains.cols());
  const auto count = static_cast<double>(halves.cols());
  const Vector means = halves.colwise().mean();
  halves.rowwise() -= means.transpose();
  const double within = halves.squaredNorm() / (count * (n - 1));
  const double pooled = within * (n - 1) / n + (means.array() - means.mean()).square().sum() / (count - 1);
  if (!(within > 0)) return {0, HUGE_VAL};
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

}  // namespace bayeslogit
