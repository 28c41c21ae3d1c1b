// Rubin's rules. The posteriors of m completed tables pool into one, whose mean is the mean of their means and whose
// covariance is
//
//   T = W + (1 + 1/m) B
//
// where W is the mean of their covariances, and B the covariance of their means. Since B is itself estimated, each
// linear function of the weights follows a t, with the degrees of freedom of Barnard and Rubin (1999).
#pragma once

#include "bayeslogit/inference/laplace/posterior.hpp"

namespace bayeslogit {

struct Pooling {
  Index count = 0;
  SharedCovariance within;             // W
  double complete_degrees = HUGE_VAL;  // of one table's posterior

  // Of a function whose sds are these under W and under T.
  struct Loss {
    double degrees_of_freedom;
    double missing_information;
  };
  Loss loss(double within_sd, double total_sd) const;
};

class GroupPool;

// It keeps sums only, so its size does not grow with the number of posteriors.
class Pool {
 public:
  void add(const Posterior& posterior, const Context& context);
  Index count() const { return count_; }
  // Of two or more. Its own degrees of freedom are the fewest of any weight.
  Posterior pooled(const Context& context) const;

 private:
  Posterior first_;  // in whose whitened coordinates the sums are kept
  Index count_ = 0;
  Vector mean_;
  Matrix within_;
  Matrix between_;
  std::shared_ptr<GroupPool> groups_;
};

}  // namespace bayeslogit
