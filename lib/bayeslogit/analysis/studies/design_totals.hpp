// How totals over a survey's rows would differ in another sample of the same design.
//
// If u_hc is the total of cluster c in stratum h, the error is Σ √(n_h / (n_h − 1)) (u_hc − ū_h) z_hc, with standard
// normal z. Its covariance is J of sandwich.hpp, which is never formed, since there may be thousands of totals.
// Past about a thousand clusters, several share one z, each with a random sign. That keeps the expected covariance.
#pragma once

#include <vector>

#include "bayeslogit/inference/studies/sample_design.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit {

class DesignTotals {
 public:
  // Each of the `size` totals must come to 0 over all rows, which may be a stack of several tables.
  DesignTotals(const SampleDesign& design, std::size_t tables, Index size);

  // Goes on to a row of this cluster or, where each row is a cluster, of this stratum.
  void next_row(std::int32_t code);
  void add(Index total, double value) {
    shared_(total, column_) += sign_ * value;
    by_stratum_(total, stratum_) += value;
  }

  // A column for each draw from a t with the design's degrees of freedom. The second half mirrors the first.
  Matrix draw_errors(Index count, Stream stream) &&;

 private:
  Index column_of(std::size_t stratum, std::uint64_t cluster) const;

  const SampleDesign& design_;
  std::uint64_t copies_;                 // of each cluster: the tables of a stack, if each row is a cluster
  std::vector<Index> first_column_;      // of each stratum, and then the end
  std::vector<std::uint64_t> met_;       // the clusters of each stratum that have a place so far
  std::vector<std::uint64_t> place_of_;  // each cluster's within its stratum
  Matrix shared_;                        // a column for each z
  Matrix by_stratum_;
  Index stratum_ = 0;
  Index column_ = 0;
  double sign_ = 1;
};

}  // namespace bayeslogit
