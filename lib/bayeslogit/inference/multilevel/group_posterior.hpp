// The posterior of a multilevel model's weights, with the sds and correlations integrated over.
//
// Given the spreads r (hyperprior.hpp), the weights are taken to be N(mean + sensitivity·(r − mean of r), A⁻¹).
// A has the posterior means of the terms' covariances, so its variances are those of the mixture, to first order.
// A skewed level of the finest term has a table in place of its part in that Gaussian. Any other skewed level has a
// third cumulant, and those of a row's levels add up to that of its linear predictor.
#pragma once

#include <algorithm>
#include <cstdint>

#include "bayeslogit/inference/laplace/posterior.hpp"
#include "bayeslogit/inference/multilevel/hyperprior.hpp"
#include "bayeslogit/inference/multilevel/level_range.hpp"
#include "bayeslogit/inference/multilevel/levels/level_tables.hpp"
#include "bayeslogit/inference/multilevel/levels/row_summary.hpp"
#include "bayeslogit/support/linalg/blocked/blocked_covariance.hpp"

namespace bayeslogit {

struct GroupPosterior {
  std::vector<LevelRange> ranges;
  Covariances covariances;  // those in A
  Vector mean;
  SharedBlockedCovariance covariance;
  Matrix spreads;      // draws, one a column; a single one if all are fixed
  Matrix sensitivity;  // no columns if the spreads are held fixed
  Matrix draws;        // from the sampler, if few enough to keep
  Matrix spreads_of_draws;
  LevelTables tables;
  // A few draws that stand for `spreads` in the prediction for a new level. Without them, it has `covariances`.
  Matrix new_level_spreads;
  // For each group effect. It is empty if none of them is skewed.
  Vector third_cumulants;
  RowSummary summary;  // for an update

  // From each group effect's third cumulant and variance. Skews that would hardly move an interval are dropped.
  void set_third_cumulants(const Vector& cumulants, const Vector& variances);
  double third_cumulant(Index weight) const { return weight < third_cumulants.size() ? third_cumulants[weight] : 0; }
  // Leaves them empty where the spreads are so tight that they would change nothing.
  void choose_new_level_spreads();
  static constexpr Index new_level_draws = 32;

  Index group_size() const;
  Index fixed_size() const { return mean.size() - group_size(); }
  // V, where VVᵀ is the covariance that the uncertainty of the spreads adds to A⁻¹.
  Matrix root_of_spread_uncertainty() const;

  std::size_t finest_term() const { return elimination_order(ranges).front(); }
  std::optional<Index> table_of(Index level) const;
  LevelTable table(Index k) const;
  // The t of level_tables.hpp, from the weights' departure from their mean. It has a row for each effect of each table.
  LinearMap table_offsets() const;

  struct Draws {
    Matrix weights;
    Matrix spreads;
  };
  Draws draw(Index count, std::uint64_t seed, const Context& context) const;
  // The same without the tables.
  Draws gaussian_draws(Index count, std::uint64_t seed, const Context& context) const;
};

// What a third cumulant adds to the quantile at the probability Φ(zeta), by the Cornish–Fisher expansion. It levels off
// where the quantiles would begin to fall.
inline double skew_of_quantile(double zeta, double third_cumulant, double variance) {
  if (third_cumulant == 0 || !(variance > 0)) return 0;
  const double skewness = std::clamp(third_cumulant / std::pow(variance, 1.5), -1.0, 1.0);
  return std::sqrt(variance) * skewness * (std::min(zeta * zeta, 9.0) - 1) / 6;
}

// Of the columns about their mean.
Matrix covariance_of_columns(const Matrix& columns);

// Over draws of the spreads. `like` gives the sizes.
Covariances mean_covariances(const Matrix& spreads, const Covariances& like);

// Of a regression of y on x, from Cov[y, x] and Var[x]. They are 0 along directions in which x does not vary.
Matrix regression_slopes(const Matrix& cross, const Matrix& scatter);

// The Gaussian with these moments. Fails unless the covariance is positive definite.
Gaussian gaussian_with(Vector mean, const Matrix& covariance, const Context& context);

}  // namespace bayeslogit
