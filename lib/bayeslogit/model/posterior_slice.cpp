#include "bayeslogit/model/posterior_slice.hpp"

#include <algorithm>

#include "bayeslogit/design/coordinates.hpp"
#include "bayeslogit/linalg/products.hpp"
#include "bayeslogit/linalg/row_variances.hpp"
#include "bayeslogit/rows/fold.hpp"

namespace bayeslogit {
namespace {

constexpr Index points_a_side = 20;
constexpr double reach = 4;  // in sds

Vector log_likelihoods(const RowSource& rows, const Vector& mode, const Vector& direction, const std::vector<double>& z,
                       const Context& context) {
  const auto add = [&](Vector& sums, const RowBlock& block, std::size_t) {
    RowValues at_mode;
    RowValues slope;
    RowValues a;
    log_odds(block, mode.data(), at_mode);
    multiply(block, direction.data(), slope);
    for (Index i = 0; i < sums.size(); ++i) {
      for (std::size_t n = 0; n < padded(block.rows); ++n) a[n] = at_mode[n] + z[i] * slope[n];
      sums[i] += kernels::log_likelihood(a.data(), block.outcomes());
    }
  };
  return fold(rows, context, gradient_cost(rows.shape()) + 10.0 * z.size(), Vector(Vector::Zero(std::ssize(z))), add);
}

}  // namespace

PosteriorSlice worst_slice(const EncodedRows& rows, const Prior& prior, const Gaussian& laplace,
                           const Matrix& inverse_lower, const Vector& mean_shift, const Context& context) {
  PosteriorSlice slice;
  Vector contrast;
  const auto consider = [&](const LinearMap& map, const std::vector<Coefficient>& coefficients) {
    const Vector sds = mapped_sds(inverse_lower, map);
    const Vector shifts = (map * mean_shift).cwiseQuotient(sds);
    const Coefficient& worst =
        *std::ranges::max_element(coefficients, {}, [&](const Coefficient& c) { return std::abs(shifts[c.index]); });
    if (contrast.size() > 0 && std::abs(shifts[worst.index]) <= std::abs(slice.shift)) return;
    contrast = map.row(worst.index).transpose();
    slice = {worst.name, contrast.dot(laplace.mean), sds[worst.index], shifts[worst.index]};
  };
  const Layout& layout = rows.layout();
  consider(recentring(rows.encoding(), layout, Centre::zero), list_coefficients(rows.encoding(), layout));
  consider(recentring(rows.encoding(), layout, Centre::mean).middleRows(layout.intercept(), 1), {{}});

  const Vector direction = laplace.precision.solve(contrast) / slice.sd;
  for (Index i = -points_a_side; i <= points_a_side; ++i) slice.z.push_back(reach * i / points_a_side);
  Vector values = log_likelihoods(rows, laplace.mean, direction, slice.z, context);
  for (Index i = 0; i < values.size(); ++i) {
    Quadratic sum{0, Vector::Zero(laplace.size()), {}};
    prior.add_to(sum, laplace.mean + slice.z[i] * direction);
    values[i] += sum.value;
  }
  for (const double value : values) slice.log_density.push_back(value - values[points_a_side]);
  return slice;
}

}  // namespace bayeslogit
