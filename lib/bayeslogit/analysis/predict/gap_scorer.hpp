// A row with gaps, under a model that made its own imputations. Its probability is the mean over its completions, and
// its interval is that of their mixture, so it widens with what the missing values could be.
#pragma once

#include "bayeslogit/analysis/predict/block_scorer.hpp"
#include "bayeslogit/data/design/studies/row_imputer.hpp"

namespace bayeslogit {

class GapScorer {
 public:
  GapScorer(const ScoringModel& shared, Predictive method, std::optional<double> level);

  // The other two then speak of this row.
  void complete(const TableBlock& block, std::span<const Binding> bindings, std::size_t row,
                const std::vector<std::size_t>& gaps, double offset);
  void average(Index row, Predictions& out) const;
  // Each joint draw takes the next completion.
  void draw(const JointDraws& draws, Eigen::Ref<Vector> log_odds) const;

 private:
  double mean_of(const double* values) const;
  std::pair<double, double> interval_of(const double* lower, const double* upper) const;

  RowImputer imputer_;
  BlockScorer scorer_;
  std::optional<double> level_;
  std::vector<Index> usable_;       // the completions at which the formula is defined
  const double* scores_ = nullptr;  // standard normal, one for each completion
};

}  // namespace bayeslogit
