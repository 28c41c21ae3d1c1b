#pragma once

#include <optional>
#include "bayeslogit/inference/multilevel/carry.hpp"
#include "bayeslogit/inference/multilevel/grouped_rows.hpp"
#include "bayeslogit/inference/multilevel/hyperprior.hpp"

namespace bayeslogit {

// What a multilevel Problem has beyond its fixed effects.
struct GroupTerms {
  std::vector<GroupColumn> columns;
  std::vector<CovariancePrior> priors;
  std::optional<EarlierBatches> earlier;  // in an update
  std::optional<Covariances> start;       // a guess at the posterior's
};

}  // namespace bayeslogit
