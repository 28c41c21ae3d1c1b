// The leave-pair-out AUC. Leaving out an event lowers its own forecast, so the AUC of pooled leave-one-out forecasts is
// too low. Here an event and a non-event leave the Gaussian together, and are compared under what is left. With H the
// 2 × 2 covariance of their log-odds a, and W and r the precisions and scores of their sites, those log-odds become
//
//   a − H (I − W H)⁻¹ r
//
// Equal rows count one half. With many rows, the AUC of a simple score is counted over all pairs, and a sample of the
// rows measures only how far leaving pairs out differs from that score (a control variate).
#pragma once

#include <optional>
#include <vector>

#include "bayeslogit/inference/diagnostics/row_marginals.hpp"

namespace bayeslogit {

struct RocPoint {
  double false_positive_rate = 0;
  double true_positive_rate = 0;
};

// Some events, by the share of the non-events that rank above them: from `least` to `most`, as ties are broken.
struct Placement {
  double least = 0;
  double most = 0;
  double share = 0;  // of all events
};

struct PairRanking {
  double auc = 0;
  double auc_se = 0;
  std::vector<Placement> placements;

  // The distribution of the placements, whose area is the AUC. From (0, 0) to (1, 1), in a few hundred points.
  std::vector<RocPoint> roc_curve() const;
};

// Empty without both outcomes. `marginals` and `cavities` are those of `gaussian`.
std::optional<PairRanking> leave_pair_out(const RowSource& rows, const Gaussian& gaussian,
                                          const RowMarginals& marginals, const CavityRule& cavities,
                                          const Context& context);

}  // namespace bayeslogit
