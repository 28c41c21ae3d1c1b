// The rows whose pairs the leave-pair-out AUC compares: all of them, or a sample in proportion to their trials.
#pragma once

#include <array>
#include <vector>

#include "bayeslogit/inference/diagnostics/row_marginals.hpp"

namespace bayeslogit {

// The events of one row, or its non-events.
struct SampledSide {
  double weight = 0;  // the trials that it stands for
  double log_odds = 0;
  double site_precision = 0;  // of one trial
  double site_score = 0;
  Index bin = 0;  // of the control score
};

struct OutcomeSample {
  std::vector<SampledSide> sides;
  std::vector<Eigen::Triplet<double, Index>> features;  // one row for each side
  Vector bins;                                          // the trials of all rows, by their control score
  std::size_t population = 0;                           // the sides of all rows

  bool is_complete() const { return sides.size() == population; }
};

// The events, and then the non-events. The sample depends on the rows' order, and not on threads or ranks.
std::array<OutcomeSample, 2> sample_for_pairs(const RowSource& rows, const RowMarginals& marginals,
                                              const CavityRule& cavities, const Context& context);

}  // namespace bayeslogit
