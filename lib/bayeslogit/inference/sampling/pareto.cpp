#include "bayeslogit/inference/sampling/pareto.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace bayeslogit {
namespace {

// Given θ = −k/scale, the likeliest k.
double shape_at(double theta, const Eigen::ArrayXd& excess) { return (-theta * excess).log1p().mean(); }

// Zhang and Stephens's estimate: θ is averaged over a grid, under its profile likelihood. `excess` descends.
double fitted_shape(const Eigen::ArrayXd& excess) {
  const auto count = static_cast<double>(excess.size());
  // Where a few draws hold all the weight, the quartile may have underflowed.
  const double quartile = std::max(excess[excess.size() * 3 / 4], 1e-100 * excess[0]);
  const Index points = 30 + static_cast<Index>(std::sqrt(count));
  Eigen::ArrayXd thetas(points);
  Eigen::ArrayXd likelihoods(points);
  for (Index j = 0; j < points; ++j) {
    thetas[j] = 1 / excess[0] + (1 - std::sqrt(points / (j + 0.5))) / (3 * quartile);
    const double k = shape_at(thetas[j], excess);
    likelihoods[j] = count * (std::log(k == 0 ? 1 / excess.mean() : -thetas[j] / k) - k - 1);
  }
  likelihoods = (likelihoods - likelihoods.maxCoeff()).unaryExpr([](double x) { return std::exp(x); });
  return shape_at((thetas * likelihoods).sum() / likelihoods.sum(), excess);
}

}  // namespace

double pareto_k(Vector weights) {
  const auto count = static_cast<double>(weights.size());
  const auto tail = static_cast<Index>(std::min(count / 5, 3 * std::sqrt(count)));
  if (tail < 5) return 0;
  std::partial_sort(weights.data(), weights.data() + tail + 1, weights.data() + weights.size(), std::greater());
  const Eigen::ArrayXd excess = weights.head(tail).array() - weights[tail];
  if (!(excess[0] > 0)) return 0;
  // Ten more draws' worth of k = ½ steadies the estimate, as in Pareto-smoothed importance sampling.
  return (fitted_shape(excess / excess[0]) * static_cast<double>(tail) + 5) / static_cast<double>(tail + 10);
}

}  // namespace bayeslogit
