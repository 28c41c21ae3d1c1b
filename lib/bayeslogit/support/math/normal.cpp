#include "bayeslogit/support/math/normal.hpp"

#include <boost/math/special_functions/erf.hpp>

#include <algorithm>

namespace bayeslogit {

double normal_quantile(double p) { return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * p); }

double quantile(std::span<double> values, double share) {
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::ranges::nth_element(values, below);
  if (below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), position - std::floor(position));
}

}  // namespace bayeslogit
