// Cross-validation takes rows out of a fit's Gaussian, and so needs each trial's part in it: a site, as in EP.
// In a level whose posterior is wide, one row can change its whole shape. There, the prediction without a trial is also
// found by integration over the level's effects, given the other weights.
#pragma once

#include "bayeslogit/inference/diagnostics/scores.hpp"
#include "bayeslogit/inference/ep/site.hpp"
#include "bayeslogit/inference/multilevel/conditional.hpp"

namespace bayeslogit {

// For a binomial likelihood. The arguments must outlive it.
class RowSites {
 public:
  RowSites(const MultilevelProblem& problem, const ConditionalFit& fit, const Context& context);

  const SelectedInverse& inverse() const { return inverse_; }
  Normal marginal(std::size_t row) const { return marginals_[row]; }
  // One for a row's events, if it has any, and then one for its non-events.
  std::span<const Site> of_row(std::size_t row) const {
    return std::span(sites_).subspan(first_[row], first_[row + 1] - first_[row]);
  }

  // For the blocks of the grouped rows.
  CavityRule cavities() const;
  // For a new row of a known level. The scores are in the order of the `source` rows, so that they can be paired with
  // another model's.
  ScoreSums leave_row_out(const RowSource& source, ScoreSums::Keep keep, const Context& context) const;

 private:
  void add_sites(const RowBlock& block, std::size_t first_row, const ConditionalFit& fit);
  void integrate_wide_levels(const ConditionalFit& fit, const Context& context);
  void take_out(const OutcomeSide& side, std::size_t row, bool exactly, Cavities& out) const;

  const MultilevelProblem& problem_;
  SelectedInverse inverse_;
  std::vector<Normal> marginals_;
  std::vector<std::uint32_t> first_{0};
  std::vector<Site> sites_;

  struct Integrated {
    float predictor = NAN;  // at which the probability is that of the prediction
    float variance = 0;     // of the row's predictor, given the other weights
  };
  std::vector<Integrated> integrated_;  // for each site, under quadrature
};

// The same scores for an outcome with classes.
ScoreSums leave_class_row_out(const RowSource& source, const MultilevelProblem& problem, const ConditionalFit& fit,
                              ScoreSums::Keep keep, const Context& context);

}  // namespace bayeslogit
