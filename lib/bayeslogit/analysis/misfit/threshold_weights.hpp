// An ordinal model in which some features have a weight of their own at each threshold (partial proportional odds).
#pragma once

#include "bayeslogit/analysis/misfit/examined_rows.hpp"
#include "bayeslogit/inference/likelihood/classes.hpp"

namespace bayeslogit::misfit {

// It is for score tests: its derivatives hold only where the added weights are 0, and add_each gives no gradients.
// Each added feature adds its weight times a contrast to the predictors η. The contrasts are a line, a parabola and a
// cubic over the thresholds, as far as there are thresholds for them.
class ThresholdWeights : public Likelihood {
 public:
  // `shape` is that of the model's own weights.
  ThresholdWeights(const ClassLikelihood& ordinal, const Shape& shape);

  // A term's features, once for each contrast.
  Features features_of(const Layout::Slot& slot) const;

  void add(const RowBlock& block, const Vector& w, RowSum& sum) const override;
  void add_each(const RowBlock& block, const Matrix& weights, LogDensities& sums) const override;
  UnitTerms pointwise(const RowBlock& block, const Vector& w, UnitTerms::Upto upto) const override;

 private:
  const ClassLikelihood& ordinal_;
  Index first_;       // of the added features
  Matrix contrasts_;  // one a column
};

}  // namespace bayeslogit::misfit
