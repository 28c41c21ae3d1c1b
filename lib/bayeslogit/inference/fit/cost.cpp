#include "bayeslogit/inference/fit/cost.hpp"

#include <algorithm>
#include "bayeslogit/inference/sampling/sampling.hpp"
#include "bayeslogit/inference/sampling/target.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {

double refit_cycles(const Shape& shape, std::size_t rows, Method method) {
  const auto count = static_cast<double>(rows);
  const double step = count * hessian_cost(shape) + std::pow(static_cast<double>(shape.size()), 3) / 10;
  const double sampling = method == Method::sample ? 2 * target_ess * count * gradient_cost(shape) : 0;
  return (method == Method::laplace ? 3 : method == Method::corrected ? 6 : 15) * step + sampling;
}

double subset_cycles(const Shape& shape, std::size_t rows, bool normal_prior, Method method) {
  const auto count = static_cast<double>(rows);
  const auto size = static_cast<double>(shape.size());
  const double step = count * hessian_cost(shape) + size * size * (10 + size / 10);
  const double laplace = (normal_prior ? 4 : 12) * (step + 2e4);
  if (method == Method::laplace) return laplace;
  const double expansion = 2 * step + 64 * count * gradient_cost(shape);
  if (method == Method::corrected) return laplace + expansion;
  const double ep = laplace + 8 * (2 * step + 200 * count) + expansion;
  if (method == Method::ep) return ep;
  const double draw = count * (8 + 0.2 * shape.dense_size + 3.0 * shape.coded_features) + size * (60 + size / 4);
  return ep + std::max(6e7, (normal_prior ? 8e3 : 4e4) * draw);
}

double ep_sweep_cycles(const Shape& shape, std::size_t rows) {
  return static_cast<double>(rows) * (2 * hessian_cost(shape) + 200) +
         std::pow(static_cast<double>(shape.size()), 3) / 4 + 2e4;
}

double draw_cycles(const Shape& shape, std::size_t rows) { return WhitenedPosterior::cost(shape, rows); }

double sampling_cycles(const Shape& shape, std::size_t rows, double evidence_error) {
  // The log weights have about twice that error as their variance, and a little more for the proposal's tails.
  const double variance = std::min(2 * evidence_error + 0.3, 30.0);
  const double waste = std::exp(variance);
  const double draws = std::max(target_ess * waste, (waste - 1) / (target_log_evidence_se * target_log_evidence_se));
  // Where that is too many, tempering takes about 8,000 particles up 3·variance rungs, at six gradients a rung.
  const double gradients = 8000 * 3 * variance * 6;
  return (draws < 1e5 ? draws : 2 * gradients) * draw_cycles(shape, rows);
}

}  // namespace bayeslogit
