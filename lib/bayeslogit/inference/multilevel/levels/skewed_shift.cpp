#include "bayeslogit/inference/multilevel/levels/skewed_shift.hpp"

#include <algorithm>

#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {
namespace {

constexpr double last_knot = SkewedShift::spacing * (SkewedShift::knots - 1) / 2;

template <class Function>
std::array<double, SkewedShift::knots> at_knots(const Function& f) {
  std::array<double, SkewedShift::knots> values{};
  for (std::size_t k = 0; k < values.size(); ++k)
    values.at(k) = f(SkewedShift::spacing * static_cast<double>(k) - last_knot);
  return values;
}

}  // namespace

SkewedShift::SkewedShift(const LevelTable& table, const Vector& z) {
  static const auto probabilities = at_knots(normal_cdf);
  variance_ = table.quantiles(z, probabilities, values_);
}

const std::array<double, SkewedShift::knots>& SkewedShift::weights() {
  static const auto all = [] {
    const auto densities = at_knots([](double zeta) { return std::exp(-zeta * zeta / 2); });
    const double total = Vector::Map(densities.data(), knots).sum();
    return at_knots([&](double zeta) { return std::exp(-zeta * zeta / 2) / total; });
  }();
  return all;
}

double SkewedShift::third_cumulant() const {
  return Vector::Map(weights().data(), knots).dot(Vector::Map(values_.data(), knots).array().cube().matrix());
}

double SkewedShift::operator()(double zeta) const {
  const double position = (zeta + last_knot) / spacing;
  const auto k = static_cast<std::size_t>(std::clamp(position, 0.0, knots - 2.0));
  return values_[k] + (position - static_cast<double>(k)) * (values_[k + 1] - values_[k]);
}

// The likeliest way to reach the quantile lies on the circle of that radius in the plane of the two normals. The bend
// of T across the circle gives the second-order term (Breitung 1984).
double SkewedShift::quantile(double zeta, double noise) const {
  constexpr int angles = 16;
  static const auto cosines = Eigen::Array<double, angles + 1, 1>::LinSpaced(0, std::numbers::pi / 2).cos().eval();
  double best = 0;
  int best_angle = 0;
  for (int i = 0; i <= angles; ++i) {
    const double value = (*this)(zeta * cosines[i]) + zeta * noise * cosines[angles - i];
    if (i > 0 && zeta * (value - best) <= 0) continue;
    best = value;
    best_angle = i;
  }
  const double at = zeta * cosines[best_angle];
  const double bend = (*this)(at + 1) - 2 * (*this)(at) + (*this)(at - 1);
  return best + bend * std::pow(cosines[angles - best_angle], 2) / 2;
}

}  // namespace bayeslogit
