#include "bayeslogit/data/design/formula/spline.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

#include "bayeslogit/support/base/hash.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"

namespace bayeslogit {
namespace {

using RawBasis = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, most_knots>;

// 1, u and the truncated-power natural cubics, for u that runs from 0 to 1 between the outer knots.
RawBasis raw_basis(const std::vector<double>& knots, double x) {
  const auto scaled = [&](double value) { return (value - knots.front()) / (knots.back() - knots.front()); };
  const double u = scaled(x);
  const auto bend = [&](Index k) {
    // Past the last knot the cubes cancel, so the straight line that is left is written out.
    const double reach = std::max(std::min(u, 1.0) - scaled(knots[k]), 0.0);
    const double gap = 1 - scaled(knots[k]);
    return reach * reach * reach / gap + 3 * gap * std::max(u - 1, 0.0);
  };
  RawBasis basis(std::ssize(knots));
  basis[0] = 1;
  basis[1] = u;
  const double last = bend(basis.size() - 2);
  for (Index k = 2; k < basis.size(); ++k) basis[k] = bend(k - 2) - last;
  return basis;
}

// Evenly spaced, as in Harrell's Regression Modeling Strategies.
double knot_probability(std::size_t knot, std::size_t count) {
  const double outer = count == 3 ? 0.1 : count == 7 ? 0.025 : 0.05;
  return outer + (1 - 2 * outer) * static_cast<double>(knot) / static_cast<double>(count - 1);
}

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

// Whole numbers in the order of the doubles that they stand for.
std::uint64_t sort_key(double x) {
  const auto bits = std::bit_cast<std::uint64_t>(x + 0.0);
  return bits < sign_bit ? bits | sign_bit : ~bits;
}

double from_sort_key(std::uint64_t key) { return std::bit_cast<double>(key < sign_bit ? ~key : key ^ sign_bit); }

// The R of a QR factorisation of √W·B, for the raw basis B.
struct BasisRoot {
  Matrix root;
  double weight = 0;

  void operator+=(const BasisRoot& other) {
    absorb_rows(root, other.root);
    weight += other.weight;
  }
  auto parts() { return std::tie(root, weight); }
};

}  // namespace

double Spline::operator()(double x, int part) const {
  const RawBasis raw = raw_basis(knots, x);
  return raw.dot(RawBasis::Map(&mixing[part * knots.size()], raw.size()));
}

// Radix selection: each scan weighs the values that agree with a knot's key so far, by their next 16 bits.
std::vector<double> knots_at_quantiles(const WeightedScan& scan, int count, const Communicator& communicator) {
  constexpr int bits = 16;
  constexpr std::size_t digits = std::size_t{1} << bits;
  std::vector<std::uint64_t> keys(count);
  std::vector<double> below(count);
  double total = 0;
  std::vector<double> weights;
  for (int shift = 64 - bits; shift >= 0; shift -= bits) {
    weights.assign(keys.size() * digits, 0);
    scan([&](WeightedBatch batch) {
      for (const auto& [x, weight] : batch) {
        const std::uint64_t key = sort_key(x) >> shift;
        for (std::size_t k = 0; k < keys.size(); ++k) {
          if (key >> bits == keys[k]) weights[k * digits + key % digits] += weight;
        }
      }
    });
    communicator.sum(weights);
    if (total == 0) total = std::reduce(weights.begin(), weights.begin() + digits);
    for (std::size_t k = 0; k < keys.size(); ++k) {
      const double wanted = knot_probability(k, keys.size()) * total * (1 - 1e-12);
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
  std::vector<double> knots(count);
  std::ranges::transform(keys, knots.begin(), from_sort_key);
  return knots;
}

std::vector<double> knots_among_distinct(const WeightedScan& scan, int count, const Communicator& communicator) {
  // The values with the least hashes are a sample that does not depend on the order of the rows.
  std::set<std::pair<std::uint64_t, double>> sample;
  const auto add = [&](double x) {
    const std::pair entry{mix(mix(mix(1, bits_of(x)), 2), 3), x};
    if (sample.size() == 65'536 && entry > *sample.rbegin()) return;
    sample.insert(entry);
    if (sample.size() > 65'536) sample.erase(*sample.rbegin());
  };
  const auto values = [&] {
    std::vector<double> found(sample.size());
    std::ranges::transform(sample, found.begin(), [](const auto& entry) { return entry.second; });
    return found;
  };
  scan([&](WeightedBatch batch) {
    for (const auto& [x, weight] : batch) add(x);
  });
  std::ranges::for_each(communicator.concatenate(values()), add);
  std::vector<double> distinct = values();
  std::ranges::sort(distinct);
  std::vector<double> knots(count);
  for (std::size_t k = 0; k < knots.size(); ++k) {
    const double rank = knot_probability(k, knots.size()) * static_cast<double>(distinct.size());
    knots[k] = distinct[static_cast<std::size_t>(rank * (1 - 1e-12))];
  }
  return knots;
}

std::optional<Spline> fit_spline(const WeightedScan& scan, std::vector<double> knots,
                                 const Communicator& communicator) {
  const Index size = std::ssize(knots);
  Spline spline{std::move(knots), std::vector<double>(size * (size - 2))};
  if (std::ranges::adjacent_find(spline.knots) != spline.knots.end()) return std::nullopt;

  // Gram–Schmidt by QR: with √W·B = QR, the columns of B·R⁻¹ are orthonormal.
  BasisRoot basis{Matrix::Zero(size, size)};
  scan([&](WeightedBatch batch) {
    Matrix rows(batch.size(), size);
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
  Matrix::Map(spline.mixing.data(), size, size - 2) = factor->inverse_lower().bottomRows(size - 2).transpose() / 2;
  return spline;
}

}  // namespace bayeslogit
