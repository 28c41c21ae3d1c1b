#include "bayeslogit/data/design/formula/spline.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "bayeslogit/support/base/hash.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"
#include "bayeslogit/support/math/kernels.hpp"
#include "bayeslogit/support/math/symmetric.hpp"
#include "bayeslogit/support/parallel/block_store.hpp"

namespace bayeslogit {
namespace {

static_assert(most_smooth_knots <= kernels::most_cubic_knots);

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

// In ascending order.
std::vector<double> distinct_values(const WeightedScan& scan, const Communicator& communicator) {
  // The values with the least hashes are a sample that does not depend on the order of the rows.
  constexpr std::size_t most = 65'536;
  std::vector<std::pair<std::uint64_t, double>> sample;
  std::uint64_t greatest_hash = UINT64_MAX;
  const auto trim = [&] {
    std::ranges::sort(sample);
    sample.erase(std::unique(sample.begin(), sample.end()), sample.end());
    if (sample.size() < most) return;
    sample.resize(most);
    greatest_hash = sample.back().first;
  };
  const auto add = [&](double x) {
    const std::uint64_t hash = mix(mix(mix(1, bits_of(x)), 2), 3);
    if (hash <= greatest_hash) sample.emplace_back(hash, x);
    if (sample.size() == 2 * most) trim();
  };
  const auto values = [&] {
    trim();
    return mapped(sample, [](const auto& entry) { return entry.second; });
  };
  scan([&](WeightedBatch batch) {
    for (const auto& [x, weight] : batch) add(x);
  });
  std::ranges::for_each(communicator.concatenate(values()), add);
  std::vector<double> distinct = values();
  std::ranges::sort(distinct);
  return distinct;
}

// The second derivatives m at the inner knots have ∫ f″² = mᵀBm, and Bm is how much the chords' slope grows at each.
Cholesky bending_matrix(const std::vector<double>& knots) {
  const Index inner = std::ssize(knots) - 2;
  Matrix b = Matrix::Zero(inner, inner);
  for (Index j = 0; j < inner; ++j) {
    b(j, j) = (knots[j + 2] - knots[j]) / 3;
    if (j > 0) b(j, j - 1) = (knots[j + 1] - knots[j]) / 6;
  }
  // The matrix is diagonally dominant, so its factor needs no care.
  for (Index j = 0; j < inner; ++j) {
    if (j > 0) b(j, j - 1) /= b(j - 1, j - 1);
    b(j, j) = std::sqrt(b(j, j) - (j > 0 ? b(j, j - 1) * b(j, j - 1) : 0));
  }
  return Cholesky(std::move(b));
}

std::vector<double> as_list(const Matrix& matrix) { return {matrix.data(), matrix.data() + matrix.size()}; }

}  // namespace

Spline::Spline(std::vector<double> knots, std::vector<double> mixing, bool is_smooth)
    : knots_(std::move(knots)),
      mixing_(std::move(mixing)),
      is_smooth_(is_smooth),
      cubics_(4 * (knots_.size() + 1) * padded(parts())) {
  const Index size = std::ssize(knots_);
  const Cholesky bending = bending_matrix(knots_);
  const Vector gaps = Vector::Map(knots_.data() + 1, size - 1) - Vector::Map(knots_.data(), size - 1);
  for (Index part = 0; part < parts(); ++part) {
    const auto own = Vector::Map(mixing_.data() + part * size, size);
    Vector values = own;
    for (Index j = 0; j < size && !is_smooth; ++j) values[j] = raw_basis(knots_, knots_[j]).dot(own);
    const Vector chords = (values.tail(size - 1) - values.head(size - 1)).cwiseQuotient(gaps);
    Vector bends = Vector::Zero(size);
    bends.segment(1, size - 2) = bending.solve(chords.tail(size - 2) - chords.head(size - 2));
    Index next = 0;
    const auto add_piece = [&](const std::array<double, 4>& cubic) {
      for (const double coefficient : cubic) cubics_[next++ * padded(parts()) + part] = coefficient;
    };
    add_piece({values[0], chords[0] - gaps[0] * bends[1] / 6});
    for (Index j = 0; j + 1 < size; ++j) {
      add_piece({values[j], chords[j] - gaps[j] * (2 * bends[j] + bends[j + 1]) / 6, bends[j] / 2,
                 (bends[j + 1] - bends[j]) / (6 * gaps[j])});
    }
    add_piece({values[size - 1], chords[size - 2] + gaps[size - 2] * bends[size - 2] / 6});
  }
}

double Spline::operator()(double x, int part) const {
  const std::size_t piece = std::ranges::count_if(knots_, [x](double knot) { return knot <= x; });
  const double t = x - knots_[std::max<std::size_t>(piece, 1) - 1];
  const auto c = [&](std::size_t power) { return cubics_[(4 * piece + power) * padded(parts()) + part]; };
  return c(0) + t * (c(1) + t * (c(2) + t * c(3)));
}

void Spline::evaluate(std::span<const double> x, double* out, std::size_t stride) const {
  for (std::size_t n = 0; n < x.size(); n += block_rows)
    kernels::piecewise_cubics(knots_, cubics_.data(), parts(), x.subspan(n, std::min(x.size() - n, block_rows)),
                              out + n, stride);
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
  return mapped(keys, from_sort_key);
}

std::vector<double> knots_among_distinct(const WeightedScan& scan, int count, const Communicator& communicator) {
  const std::vector<double> distinct = distinct_values(scan, communicator);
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
  if (std::ranges::adjacent_find(knots) != knots.end()) return std::nullopt;

  // Gram–Schmidt by QR: with √W·B = QR, the columns of B·R⁻¹ are orthonormal.
  Matrix root = Matrix::Zero(size, size);
  scan([&](WeightedBatch batch) {
    Matrix rows(batch.size(), size);
    for (Index n = 0; n < rows.rows(); ++n) rows.row(n) = std::sqrt(batch[n].second) * raw_basis(knots, batch[n].first);
    absorb_rows(root, rows);
  });
  const std::vector<Matrix> roots = communicator.gather(root);
  root = roots.front();
  for (const Matrix& other : std::span(roots).subspan(1)) absorb_rows(root, other);
  // The first function is 1, so the first entry is the root of the total weight.
  const std::optional<Cholesky> factor = Cholesky::from_root(root / std::abs(root(0, 0)));
  if (!factor) return std::nullopt;
  return Spline(std::move(knots), as_list(factor->inverse_lower().bottomRows(size - 2).transpose() / 2), false);
}

// With B = LLᵀ, the curves whose chords' slopes grow by the columns of L each have the penalty 1, and add their
// penalties. That stays so when their lines are taken out, and when they are rotated to their principal components.
std::optional<Spline> fit_smooth(const WeightedScan& scan, int count, const Communicator& communicator) {
  const std::vector<double> distinct = distinct_values(scan, communicator);
  const Index size = std::min<Index>(count, std::ssize(distinct));
  if (size < fewest_knots) return std::nullopt;
  std::vector<double> knots(size);
  for (Index j = 0; j < size; ++j) knots[j] = distinct[(j * (std::ssize(distinct) - 1) + size / 2 - 1) / (size - 1)];

  // The values at the knots of 1, of x from the middle knot, and of those curves, which are flat at the middle knot.
  const Index middle = size / 2;
  const Matrix growth = bending_matrix(knots).lower().triangularView<Eigen::Lower>();
  Matrix values = Matrix::Zero(size, size);
  Eigen::RowVectorXd slopes = -growth.topRows(middle - 1).colwise().sum();
  for (Index j = 1; j < size; ++j) {
    values.row(j).tail(size - 2) = values.row(j - 1).tail(size - 2) + (knots[j] - knots[j - 1]) * slopes;
    if (j + 1 < size) slopes += growth.row(j - 1);
  }
  values.col(1) = Vector::Map(knots.data(), size);
  values.rowwise() -= values.row(middle).eval();
  values.col(0).setOnes();

  const Spline curves(knots, as_list(values.rightCols(size - 2)), true);
  std::vector<double> sums(size * size);
  Matrix rows;
  scan([&](WeightedBatch batch) {
    rows.setOnes(static_cast<Index>(padded(batch.size())), size);
    Vector roots = Vector::Zero(rows.rows());
    for (Index n = 0; n < std::ssize(batch); ++n) {
      rows(n, 1) = batch[n].first;
      roots[n] = std::sqrt(batch[n].second);
    }
    rows.col(1).tail(rows.rows() - std::ssize(batch)).setConstant(knots[middle]);
    curves.evaluate({&rows(0, 1), batch.size()}, &rows(0, 2), rows.rows());
    rows.col(1).array() -= knots[middle];
    rows.array().colwise() *= roots.array();
    add_product(Matrix::Map(sums.data(), size, size), 1, rows.transpose(), rows);
  });
  communicator.sum(sums);
  Matrix gram = Matrix::Map(sums.data(), size, size) / sums.front();
  for (Index line = 0; line < 2; ++line) {
    const Eigen::RowVectorXd multiples = gram.row(line) / gram(line, line);
    values -= values.col(line).lazyProduct(multiples).eval();
    gram -= gram.col(line).lazyProduct(multiples).eval();
  }
  const Matrix covariance = gram.bottomRightCorner(size - 2, size - 2);
  if (!(covariance.trace() > 0) || !covariance.allFinite()) return std::nullopt;
  Matrix parts =
      product(values.rightCols(size - 2), eigensystem_of(covariance / covariance.trace()).vectors).rowwise().reverse();
  parts *= smooth_sd * std::sqrt(static_cast<double>(size - 2) / covariance.trace());
  for (auto part : parts.colwise()) part *= part[size - 1] < 0 ? -1 : 1;
  return Spline(std::move(knots), as_list(parts), true);
}

}  // namespace bayeslogit
