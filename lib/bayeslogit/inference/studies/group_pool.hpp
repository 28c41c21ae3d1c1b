// Rubin's rules for the levels and sds of group terms, whose covariance is too large to hold whole.
//
// The factor L of the first posterior is kept, with its pattern. Each of its columns says how one weight varies given
// the later ones, so scaling a column adds that weight's share of B. The fixed effects come last, and get all of
// theirs. The sds are a mixture of the posteriors' draws.
#pragma once

#include "bayeslogit/inference/multilevel/group_posterior.hpp"

namespace bayeslogit {

class GroupPool {
 public:
  explicit GroupPool(const GroupPosterior& first);

  void add(const GroupPosterior& posterior);
  // `between` is (1 + 1/m) B of the fixed effects.
  GroupPosterior pooled(const Matrix& between, const Context& context) const;

 private:
  GroupPosterior mixed_;
  std::uint64_t count_ = 1;
  Vector squares_;  // of the means about their mean, in the coordinates that L whitens
};

}  // namespace bayeslogit
