#include "bayeslogit/design/spline.hpp"

#include <algorithm>

#include "bayeslogit/math/cholesky.hpp"

namespace bayeslogit {
namespace {

// 1, u and the two truncated-power natural cubics, for u that runs from 0 to 1 between the outer knots.
Eigen::Vector4d raw_basis(const std::array<double, 4>& knots, double x) {
  const auto scaled = [&](double value) { return (value - knots[0]) / (knots[3] - knots[0]); };
  const double u = scaled(x);
  const auto bend = [&](int k) {
    // Past the last knot the cubes cancel, so the straight line that is left is written out.
    const double reach = std::max(std::min(u, 1.0) - scaled(knots[k]), 0.0);
    const double gap = 1 - scaled(knots[k]);
    return reach * reach * reach / gap + 3 * gap * std::max(u - 1, 0.0);
  };
  return {1, u, bend(0) - bend(2), bend(1) - bend(2)};
}

}  // namespace

std::array<double, 2> Spline::operator()(double x) const {
  const Eigen::Vector4d raw = raw_basis(knots, x);
  return {raw.dot(Eigen::Vector4d::Map(mixing.data())), raw.dot(Eigen::Vector4d::Map(mixing.data() + 4))};
}

std::optional<Spline> fit_spline(std::vector<std::pair<double, double>> sample) {
  std::ranges::sort(sample);
  double total = 0;
  for (const auto& [x, weight] : sample) total += weight;

  Spline spline;
  constexpr std::array shares{0.05, 0.35, 0.65, 0.95};
  double below = 0;
  std::size_t next = 0;
  for (const auto& [x, weight] : sample) {
    below += weight;
    while (next < shares.size() && below >= shares[next] * total * (1 - 1e-14)) spline.knots[next++] = x;
  }
  if (std::ranges::adjacent_find(spline.knots) != spline.knots.end()) return std::nullopt;

  // Gram–Schmidt by QR: with √W·B = QR, the columns of B·R⁻¹ are orthonormal.
  Matrix root = Matrix::Zero(4, 4);
  constexpr std::size_t batch = 4096;
  for (std::size_t first = 0; first < sample.size(); first += batch) {
    Matrix rows(std::min(batch, sample.size() - first), 4);
    for (Index n = 0; n < rows.rows(); ++n) {
      const auto [x, weight] = sample[first + n];
      rows.row(n) = std::sqrt(weight / total) * raw_basis(spline.knots, x);
    }
    absorb_rows(root, rows);
  }
  const std::optional<Cholesky> factor = Cholesky::from_root(root);
  if (!factor) return std::nullopt;
  Eigen::Matrix<double, 4, 2>::Map(spline.mixing.data()) = factor->inverse_lower().bottomRows(2).transpose() / 2;
  return spline;
}

}  // namespace bayeslogit
