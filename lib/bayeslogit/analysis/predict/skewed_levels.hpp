// Rows of a level that has a table (multilevel/levels/level_tables.hpp). Such a row's linear predictor is its mean,
// plus the skewed zᵀs, plus a Gaussian rest in which the level's effects u are replaced by −t.
#pragma once

#include <optional>

#include "bayeslogit/inference/multilevel/group_posterior.hpp"
#include "bayeslogit/inference/multilevel/levels/skewed_shift.hpp"
#include "bayeslogit/support/linalg/feature_block.hpp"

namespace bayeslogit {

class SkewedLevels {
 public:
  // `extension` maps the weights to a row's coefficients, among which the group effects start at `first_effect`. The
  // posterior must outlive it.
  SkewedLevels(const GroupPosterior& posterior, const LinearMap& extension, Index first_effect);

  // Takes the extension's place for the variances.
  const LinearMap& of_rest() const { return of_rest_; }
  // Empty unless the row's level has a table.
  std::optional<SkewedShift> shift(const FeatureBlock& block, std::size_t row) const;

 private:
  const GroupPosterior& posterior_;
  LevelRange finest_;
  Index first_effect_;
  LinearMap of_rest_;
};

}  // namespace bayeslogit
