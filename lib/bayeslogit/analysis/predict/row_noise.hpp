// What a row's linear predictors have beyond the posterior of the weights.
#pragma once

#include <vector>

#include "bayeslogit/support/linalg/feature_block.hpp"
#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

// Given the spreads r, a new level adds the variance zᵀΣ(r)z, and the weights' mean moves with r too. With rare events
// a wide spread goes with a low intercept, so the two must vary together. They do so over these components, which are
// equally weighted draws of r. Each has a row of both matrices.
struct SpreadComponents {
  Matrix covariances;  // the entries of each term's Σ
  Matrix scores;  // along the columns of GroupPosterior::root_of_spread_uncertainty(), unless there are joint draws
};

// The rows of a block that have a new level, where the spreads are loose.
struct MixedRows {
  const SpreadComponents* components = nullptr;
  Matrix products;  // a column for each row: the entries of zzᵀ, for each term whose level is new

  bool has(Index row) const { return components != nullptr && !products.col(row).isZero(0); }
  Vector variances(Index row) const { return components->covariances.lazyProduct(products.col(row)); }
};

struct RowNoise {
  RowValues variance{};         // of a normal that is independent of all else
  RowValues scaled_variance{};  // the part of it from the default prior or its kin
  MixedRows mixed;
  std::vector<double> third_cumulants;  // of the linear predictors, from the levels of coarser terms; it may be empty
};

}  // namespace bayeslogit
