#pragma once

#include "bayeslogit/data/design/encoding.hpp"
#include "bayeslogit/inference/laplace/posterior.hpp"
#include "bayeslogit/inference/multilevel/group_posterior.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit {

// Draws from a posterior, one a column, and after them their mean.
struct WeightDraws {
  // The encoding's group terms may have levels that the posterior lacks. Each draws its effects from their prior, and
  // so do the `spare_levels` that follow them.
  WeightDraws(const Encoding& encoding, const Posterior& posterior, Index most, Index spare_levels, Stream stream,
              const Context& context);

  Index count() const { return weights.cols() - 1; }

  Matrix weights;  // any group effects come first
  Index first_fixed = 0;
  std::vector<LevelRange> ranges;        // of the group terms
  std::vector<Covariances> covariances;  // of the group terms, for each column
};

}  // namespace bayeslogit
