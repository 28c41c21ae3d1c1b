#include "bayeslogit/inference/multilevel/levels/level_tables.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace bayeslogit {

bool LevelTables::index(Index term_levels, Index effects) {
  if (sides.size() != levels.size() || frames.cols() != count() ||
      std::ranges::adjacent_find(levels, std::greater_equal()) != levels.end())
    return false;
  starts = {0};
  for (Index k = 0; k < count(); ++k) {
    if (levels[k] < 0 || levels[k] >= term_levels || sides[k] < 3 || sides[k] > 4096) return false;
    if (!(Matrix::Map(&frames(effects, k), effects, effects).diagonal().minCoeff() > 0)) return false;
    starts.push_back(starts.back() + static_cast<Index>(std::pow(sides[k], effects)));
    if (starts.back() > std::ssize(marginal) ||
        *std::min_element(marginal.begin() + starts[k], marginal.begin() + starts[k + 1]) == vanished)
      return false;
  }
  return std::ssize(typical) == starts.back() && std::ssize(marginal) == starts.back();
}

LevelTable::LevelTable(const LevelTables& tables, Index table, Index effects)
    : typical(std::span(tables.typical).subspan(tables.starts[table], tables.starts[table + 1] - tables.starts[table])),
      marginal(std::span(tables.marginal).subspan(tables.starts[table], typical.size())),
      side_(tables.sides[table]),
      centre_(&tables.frames(0, table), effects),
      edges_(&tables.frames(effects, table), effects, effects) {}

double LevelTable::density(std::uint8_t fall) {
  static const auto densities = [] {
    std::array<double, 256> all{};
    for (std::uint8_t i = 0; i < LevelTables::vanished; ++i) all.at(i) = std::exp(log_density(i));
    return all;
  }();
  return densities[fall];
}

// The first axis runs fastest.
void LevelTable::place(Index cell, const Vector& offsets, Vector& s) const {
  s = centre_;
  for (Index i = 0; i < s.size(); ++i, cell /= side_)
    s += (static_cast<double>(cell % side_) - static_cast<double>(side_ - 1) / 2 + offsets[i]) * edges_.col(i);
}

Matrix LevelTable::middles() const {
  Matrix all(cells(), centre_.size());
  const Vector none = Vector::Zero(centre_.size());
  Vector s;
  for (Index cell = 0; cell < all.rows(); ++cell) {
    place(cell, none, s);
    all.row(cell) = s;
  }
  return all;
}

// The nearest inner cell's value, and along each axis the parabola through its neighbours'.
double LevelTable::interpolate(const Vector& values, const Vector& s) const {
  Vector x = s - centre_;
  for (Index i = 0; i < x.size(); ++i)
    x[i] = (x[i] - edges_.row(i).head(i).dot(x.head(i))) / edges_(i, i);  // the edges are a lower triangle
  const auto last = static_cast<double>(side_ - 1);
  Index cell = 0;
  for (Index i = 0, stride = 1; i < x.size(); ++i, stride *= side_) {
    const double place = std::clamp(x[i] + last / 2, 0.0, last);
    const Index nearest = std::clamp<Index>(std::lround(place), 1, side_ - 2);
    cell += stride * nearest;
    x[i] = place - static_cast<double>(nearest);
  }
  double value = values[cell];
  for (Index i = 0, stride = 1; i < x.size(); ++i, stride *= side_) {
    const double above = values[cell + stride];
    const double below = values[cell - stride];
    value += x[i] * (above - below + x[i] * (above - 2 * values[cell] + below)) / 2;
  }
  return value;
}

// Each cell is spread evenly over its own width along z. The changes of that density are gathered on a fine grid, and
// summed twice.
double LevelTable::quantiles(const Vector& z, std::span<const double> probabilities, std::span<double> out) const {
  constexpr int most_bins = 256;
  const Vector steps = edges_.transpose().lazyProduct(z);
  const double width = steps.norm();
  if (!(width > 0) || !std::isfinite(width)) {
    std::ranges::fill(out, 0);
    return 0;
  }
  const double range = steps.lpNorm<1>() * static_cast<double>(side_ - 1) + width;
  const int bins = z.size() == 1 && side_ <= most_bins ? static_cast<int>(side_) : most_bins;
  const double bin = range / bins;
  std::array<double, most_bins + 2> changes;
  std::fill_n(changes.begin(), bins + 2, 0.0);
  const auto deposit = [&](double at, double amount) {
    const double position = std::clamp(at / bin, 0.0, static_cast<double>(bins));
    const auto below = static_cast<std::size_t>(position);
    changes[below] += amount * (1 + static_cast<double>(below) - position);
    changes[below + 1] += amount * (position - static_cast<double>(below));
  };
  std::array<double, 3> moments{};
  for (Index line = 0; line < cells() / side_; ++line) {
    double start = -static_cast<double>(side_ - 1) * steps.cwiseMin(0).sum();
    for (Index i = 1, rest = line; i < z.size(); ++i, rest /= side_)
      start += static_cast<double>(rest % side_) * steps[i];
    for (const std::uint8_t fall : marginal.subspan(line * side_, side_)) {
      if (const double mass = density(fall); mass > 0) {
        deposit(start, mass);
        deposit(start + width, -mass);
        moments = {moments[0] + mass, moments[1] + mass * start, moments[2] + mass * start * start};
      }
      start += steps[0];
    }
  }
  const double mean = moments[1] / moments[0];
  double mass = 0;
  double passed = 0;
  std::size_t next = 0;
  for (int k = 0; k <= bins; ++k) {
    mass += changes[k] * bin / width / moments[0];
    for (; next < out.size() && (k == bins || probabilities[next] < passed + mass); ++next)
      out[next] = (k + (k == bins ? 0 : (probabilities[next] - passed) / mass)) * bin - mean - width / 2;
    passed += std::max(mass, 0.0);
  }
  return moments[2] / moments[0] - mean * mean + width * width / 12;
}

}  // namespace bayeslogit
