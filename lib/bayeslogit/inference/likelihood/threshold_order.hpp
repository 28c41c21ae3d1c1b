// A Gaussian over an ordinal outcome's thresholds lets two of them cross where the grade between them is rare. So a
// gap g that is drawn below half of its mean m is replaced by m² / 4(m − g). That joins g smoothly and stays positive,
// as the true posterior does, which is near a gamma distribution. Later thresholds move up by as much.
#pragma once

#include "bayeslogit/support/math/linear_map.hpp"

namespace bayeslogit {

inline double positive_gap(double gap, double mean) { return gap < mean / 2 ? mean * mean / (4 * (mean - gap)) : gap; }

// Each column of `weights` is a draw about `mean`, and ends in `count` distances from the first threshold.
inline void keep_thresholds_in_order(Eigen::Ref<Matrix> weights, const Vector& mean, Index count) {
  const auto gap = [](const auto& distances, Index k) { return distances[k] - (k > 0 ? distances[k - 1] : 0); };
  for (Index s = 0; s < weights.cols(); ++s) {
    auto distances = weights.col(s).tail(count);
    for (Index k = 0; k < count; ++k)
      distances.tail(count - k).array() +=
          positive_gap(gap(distances, k), gap(mean.tail(count), k)) - gap(distances, k);
  }
}

// Each row of `eta` has the ordinal predictors of one draw, whose mean is that row of `mean`.
template <class Mean>
void keep_predictors_in_order(Matrix& eta, const Mean& mean) {
  for (Index k = 1; k < eta.cols(); ++k) {
    for (Index n = 0; n < eta.rows(); ++n) {
      const double gap = eta(n, k) - eta(n, k - 1);
      const double kept = positive_gap(gap, mean(n, k) - mean(n, k - 1));
      if (kept > gap) eta.row(n).tail(eta.cols() - k).array() += kept - gap;
    }
  }
}

}  // namespace bayeslogit
