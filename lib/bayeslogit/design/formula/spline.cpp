#include "bayeslogit/design/formula/spline.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "bayeslogit/linalg/cholesky.hpp"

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

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

// Whole numbers in the order of the doubles that they stand for.
std::uint64_t sort_key(double x) {
  const auto bits = std::bit_cast<std::uint64_t>(x + 0.0);
  return bits < sign_bit ? bits | sign_bit : ~bits;
}

double from_sort_key(std::uint64_t key) { return std::bit_cast<double>(key < sign_bit ? ~key : key ^ sign_bit); }

// Radix selection: each scan weighs the values that agree with a knot's key so far, by their next 16 bits.
std::array<double, 4> find_knots(const WeightedScan& scan, const Communicator& communicator) {
  constexpr std::array probabilities{0.05, 0.35, 0.65, 0.95};
  constexpr int bits = 16;
  constexpr std::size_t digits = std::size_t{1} << bits;
  std::array<std::uint64_t, 4> keys{};
  std::array<double, 4> below{};
  double total = 0;
  std::vector<double> weights;
  for (int shift = 64 - bits; shift >= 0; shift -= bits) {
    weights.assign(4 * digits, 0);
    scan([&](WeightedBatch batch) {
      for (const auto& [x, weight] : batch) {
        const std::uint64_t key = sort_key(x) >> shift;
        for (std::size_t k = 0; k < 4; ++k) {
          if (key >> bits == keys[k]) weights[k * digits + key % digits] += weight;
        }
      }
    });
    communicator.sum(weights);
    if (total == 0) total = std::reduce(weights.begin(), weights.begin() + digits);
    for (std::size_t k = 0; k < 4; ++k) {
      const double wanted = probabilities[k] * total * (1 - 1e-12);
      double through = below[k];
      std::size_t chosen = 0;
      for (std::size_t digit = 0; digit < digits && through < wanted; ++digit) {
        if (weights[k * digits + digit] == 0) continue;
        chosen = digit;
        below[k] = std::exchange(through, through + weights[k * digits + digit]);
      }
      keys[k] = keys[k] << bits | chosen;
    }
  }
  return {from_sort_key(keys[0]), from_sort_key(keys[1]), from_sort_key(keys[2]), from_sort_key(keys[3])};
}

// The R of a QR factorisation of √W·B, for the raw basis B.
struct BasisRoot {
  Matrix root = Matrix::Zero(4, 4);
  double weight = 0;

  void operator+=(const BasisRoot& other) {
    absorb_rows(root, other.root);
    weight += other.weight;
  }
  auto parts() { return std::tie(root, weight); }
};

}  // namespace

std::array<double, 2> Spline::operator()(double x) const {
  const Eigen::Vector4d raw = raw_basis(knots, x);
  return {raw.dot(Eigen::Vector4d::Map(mixing.data())), raw.dot(Eigen::Vector4d::Map(mixing.data() + 4))};
}

std::optional<Spline> fit_spline(const WeightedScan& scan, const Communicator& communicator) {
  Spline spline{find_knots(scan, communicator)};
  if (std::ranges::adjacent_find(spline.knots) != spline.knots.end()) return std::nullopt;

  // Gram–Schmidt by QR: with √W·B = QR, the columns of B·R⁻¹ are orthonormal.
  BasisRoot basis;
  scan([&](WeightedBatch batch) {
    Matrix rows(batch.size(), 4);
    for (Index n = 0; n < rows.rows(); ++n) {
      const auto [x, weight] = batch[n];
      rows.row(n) = std::sqrt(weight) * raw_basis(spline.knots, x);
      basis.weight += weight;
    }
    absorb_rows(basis.root, rows);
  });
  basis = communicator.total(std::move(basis));
  const std::optional<Cholesky> factor = Cholesky::from_root(basis.root / std::sqrt(basis.weight));
  if (!factor) return std::nullopt;
  Eigen::Matrix<double, 4, 2>::Map(spline.mixing.data()) = factor->inverse_lower().bottomRows(2).transpose() / 2;
  return spline;
}

}  // namespace bayeslogit
