#include "bayeslogit/analysis/model/posterior_slice.hpp"

#include <algorithm>

#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

constexpr Index points_a_side = 20;
constexpr double farthest = 4;  // in sds

}  // namespace

PosteriorSlice worst_slice(const Problem& problem, const Encoding& encoding, const Gaussian& laplace,
                           const Vector& mean_shift, const Context& context) {
  const Layout layout(encoding);
  const LinearMap quantities = checked_quantities(encoding, layout);
  const Vector sds = laplace.covariance->sds(quantities, context);
  const Vector shifts = (quantities * mean_shift).cwiseQuotient(sds);
  std::vector<Coefficient> named = list_coefficients(encoding, layout);
  named.push_back({.index = quantities.rows() - 1});
  const Coefficient& worst =
      *std::ranges::max_element(named, {}, [&](const Coefficient& c) { return std::abs(shifts[c.index]); });
  const Vector contrast = quantities.row(worst.index).transpose();
  PosteriorSlice slice{worst.name, contrast.dot(laplace.mean), sds[worst.index], shifts[worst.index]};

  const Vector direction = laplace.covariance->solve(contrast) / slice.sd;
  Matrix line(laplace.size(), 2 * points_a_side + 1);
  for (Index i = -points_a_side; i <= points_a_side; ++i) {
    line.col(i + points_a_side) = laplace.mean + slice.z.emplace_back(farthest * i / points_a_side) * direction;
  }
  const auto add = [&](LogDensities& sums, const RowBlock& block, std::size_t) {
    problem.likelihood.add_each(block, line, sums);
  };
  LogDensities sums = fold(problem.rows, context, gradient_cost(layout.shape) * line.cols(),
                           LogDensities{Vector::Zero(line.cols())}, add);
  problem.prior.add_to_each(sums, line);
  const Vector& values = sums.values;
  for (const double value : values) slice.log_density.push_back(value - values[points_a_side]);
  return slice;
}

}  // namespace bayeslogit
