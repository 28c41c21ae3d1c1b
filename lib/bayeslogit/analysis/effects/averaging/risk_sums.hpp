// From the linear predictors of a block's rows, under a batch of draws, to the sums of their probabilities.
#pragma once

#include "bayeslogit/analysis/effects/averaging/weight_draws.hpp"
#include "bayeslogit/analysis/effects/subgroups.hpp"
#include "bayeslogit/data/design/groups/features.hpp"
#include "bayeslogit/inference/likelihood/predictor_grid.hpp"

namespace bayeslogit {

// One for each draw or, of a multinomial outcome, several side by side.
struct BatchPredictors {
  // To those of the block under each column of `weights`, or to `base` plus `sign` times them.
  void set(const RowBlock& block, const Matrix& weights, const BatchPredictors* base = nullptr, double sign = 1);

  std::vector<RowValues> values;
  std::vector<PredictorGrid> grids;  // made when the values are first summed, after which they must not change
  bool has_grids = false;
};

// The rows of a block, as an average sees them.
struct AveragedRows {
  std::size_t count = 0;
  RowValues weights;
  Subgroups::Indices subgroup;
  GroupBlock groups;
};

// One thread's.
class RiskSums {
 public:
  // With `by_row`, it serves one draw and keeps each row's probabilities apart.
  RiskSums(const Response& response, Index subgroups, const WeightDraws& draws, const LinkTable& table, bool population,
           bool by_row);

  // Starts on the rows, which must last, under `count` draws from `first` on.
  void begin(const AveragedRows& rows, Index scenarios, Index first, Index count);
  // The next scenario, under which each of the predictors moves by its own shift in every row.
  void add(BatchPredictors& predictors, const Vector& shifts);

  // A column for each draw, and a row for each scenario, class and subgroup (or row), the last varying fastest.
  const Matrix& sums() const { return sums_; }

 private:
  double threshold(Index draw, Index k) const;
  RowValues new_level_variances(Index draw) const;
  void make_grids(BatchPredictors& predictors) const;
  bool add_from_grid(const PredictorGrid& grid, Index draw, double shift);
  void add_each_row(const BatchPredictors& predictors, Index draw, const Vector& shifts);

  const Response& response_;
  const WeightDraws& draws_;
  const LinkTable& table_;
  Index subgroups_;
  bool population_;
  bool by_row_;
  Index outcomes_;    // the classes that get a risk
  Index predictors_;  // of a row, one fewer than all the classes
  double sign_;       // of a in them

  const AveragedRows* rows_ = nullptr;
  double total_weight_ = 0;
  Index first_draw_ = 0;
  Index next_ = 0;  // the scenario's first row of the sums
  Matrix sums_;
  Vector parts_;
  PredictorMoments moments_;
  Matrix probabilities_;
};

}  // namespace bayeslogit
