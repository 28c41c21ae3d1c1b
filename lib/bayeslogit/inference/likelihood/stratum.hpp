#pragma once

#include <functional>
#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

// Which rows of one stratum are its events, given their number. With odds en = exp(an), a set of k rows has the
// probability Π en over the set, divided by the sum of such products over all sets of k.
//
// Read the rows in order. With r events and s non-events still to come, the next row is an event with the chance
// q = e / (e + ρ(r, s − 1)). Here ρ(r, s) is that sum over sets of r among the last r + s rows, divided by the sum over
// sets of r − 1. These ratios stay near the odds themselves, so the recursion needs no further rescaling:
//
//   ρ(r, s) = ρ(r − 1, s)·(ρ(r, s − 1) + e) / (ρ(r − 1, s) + e)
//
// Work and memory grow as the events times the non-events.
class Stratum {
 public:
  // Sets the log-odds and the outcomes, which are 0 or 1, and returns the log likelihood. Both outcomes must occur.
  double set(const Eigen::Ref<const Vector>& log_odds, const Eigen::Ref<const Vector>& events);

  // Each row's outcome less its probability of being an event, which is the derivative in its log-odds.
  const Vector& residuals();

  // The negative Hessian is the covariance of the events' summed features. This shows `add` that as a sum of
  // weight·δδᵀ, one for each choice on the way. Call residuals() first.
  void curvature(const Eigen::Ref<const Matrix>& features,
                 const std::function<void(const Vector& delta, double weight)>& add);

 private:
  struct Chances {
    double event;
    double non_event;
  };

  void fill_ratios();
  Index row(Index r, Index s) const { return events_.size() - r - s; }
  Chances chances(Index r, Index s) const;

  Vector events_;
  Vector odds_;
  bool in_logs_ = false;  // the odds and the ratios, if they span more than a double can
  Matrix ratios_;         // ρ(r, s) at (s, r − 1)
  Matrix reached_;        // the probability of coming to r and s, at (s, r)
  Vector residuals_;
  Matrix expected_;
  Vector delta_;
};

}  // namespace bayeslogit
