#include "bayeslogit/fit/cost.hpp"

#include "bayeslogit/inference/sampling/sampling.hpp"
#include "bayeslogit/linalg/products.hpp"

namespace bayeslogit {

double refit_cycles(const Shape& shape, std::size_t rows, Method method) {
  const auto count = static_cast<double>(rows);
  const double step = count * hessian_cost(shape) + std::pow(static_cast<double>(shape.size()), 3) / 10;
  const double sampling = method == Method::sample ? 2 * target_ess * count * gradient_cost(shape) : 0;
  return (method == Method::laplace ? 3 : 15) * step + sampling;
}

double subset_cycles(const Shape& shape, std::size_t rows, bool normal_prior, Method method) {
  const auto count = static_cast<double>(rows);
  const auto size = static_cast<double>(shape.size());
  const double step = count * hessian_cost(shape) + size * size * (10 + size / 10);
  const double laplace = (normal_prior ? 4 : 12) * (step + 2e4);
  if (method == Method::laplace) return laplace;
  const double ep = laplace + 8 * (2 * step + 200 * count);
  if (method == Method::ep) return ep;
  const double draw = count * (8 + 0.2 * shape.dense_size + 3.0 * shape.coded_features) + size * (60 + size / 4);
  return ep + std::max(6e7, (normal_prior ? 8e3 : 4e4) * draw);
}

}  // namespace bayeslogit
