// A level whose few rows all have one outcome has a posterior with a cliff on one side and its prior's tail on the
// other. No Gaussian gives its interval. So such a level of the finest term keeps its density on a grid.
//
// The other weights v move all of a level's rows by about the same amount, which is as if its effects u had moved by
// some t(v), with t = 0 at the posterior mean. So its likelihood is a function of s = u + t alone, and given v and the
// covariance Σ, the density of s is that likelihood times N(s | t, Σ).
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

struct LevelTables {
  // A density is kept as its fall from its peak, in a byte for each cell. The last value stands for 0.
  static constexpr double nats_per_step = 0.125;
  static constexpr std::uint8_t vanished = 255;

  std::vector<std::int32_t> levels;    // ascending
  std::vector<std::int32_t> sides;     // the cells along each axis of a level's grid
  Matrix frames;                       // a column for each: the grid's centre, and then one cell's edges
  std::vector<std::uint8_t> typical;   // at t = 0, under the posterior's mean covariances
  std::vector<std::uint8_t> marginal;  // with v and Σ integrated out
  std::vector<Index> starts{0};        // of each level's cells in those two

  Index count() const { return std::ssize(levels); }
  // Fills in `starts`. False if the arrays do not fit each other, or a term of this size.
  bool index(Index term_levels, Index effects);
};

// One level's grid.
class LevelTable {
 public:
  LevelTable(const LevelTables& tables, Index table, Index effects);

  Index cells() const { return std::ssize(marginal); }
  // The middle of each cell, in a row.
  Matrix middles() const;
  // Offsets are in cells, from −½ to ½.
  void place(Index cell, const Vector& offsets, Vector& s) const;
  // Of one value for each cell. Beyond the grid it stays level.
  double interpolate(const Vector& values, const Vector& s) const;

  // The quantiles of zᵀs less its mean, at these ascending probabilities. Returns the variance.
  double quantiles(const Vector& z, std::span<const double> probabilities, std::span<double> out) const;

  static double log_density(std::uint8_t fall) { return -LevelTables::nats_per_step * fall; }
  static double density(std::uint8_t fall);

  std::span<const std::uint8_t> typical;
  std::span<const std::uint8_t> marginal;

 private:
  Index side_;
  Eigen::Map<const Vector> centre_;
  Eigen::Map<const Matrix> edges_;
};

}  // namespace bayeslogit
