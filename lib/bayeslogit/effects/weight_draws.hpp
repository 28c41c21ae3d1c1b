#pragma once

#include "bayeslogit/inference/posterior.hpp"
#include "bayeslogit/math/random.hpp"
#include "bayeslogit/multilevel/group_posterior.hpp"

namespace bayeslogit {

// Draws from a posterior, one a column, and after them their mean.
struct WeightDraws {
  WeightDraws(const Posterior& posterior, Index most, Stream stream, const Context& context);

  Index count() const { return weights.cols() - 1; }

  Matrix weights;  // any group effects come first
  Index first_fixed = 0;
  const GroupPosterior* groups = nullptr;
  std::vector<Covariances> covariances;  // of the group terms, for each column
};

}  // namespace bayeslogit
