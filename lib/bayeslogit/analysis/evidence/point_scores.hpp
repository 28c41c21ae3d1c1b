// Leave-one-out a row at a time, for the tools of other languages that compare models.
#pragma once

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/inference/diagnostics/scores.hpp"

namespace bayeslogit {

// The trials of one row that had one outcome, or a whole matched set.
struct PointScore {
  std::size_t row = 0;  // among the rows used, or among the sets
  Index outcome = 0;    // among the modelled classes, or 1 for the event and 0 for its absence
  double count = 0;
  double elpd = 0;  // ln p of one such trial, given all the others
};

// In the order of the rows, and then of the outcomes. The sums must have kept each score of those rows.
std::vector<PointScore> point_scores(const Dataset& data, const ScoreSums& sums);

}  // namespace bayeslogit
