#pragma once

#include <span>
#include <vector>
#include "bayeslogit/data/design/priors/new_levels.hpp"
#include "bayeslogit/inference/laplace/posterior.hpp"
#include "bayeslogit/inference/likelihood/classes.hpp"
#include "bayeslogit/predictive_method.hpp"

namespace bayeslogit {

// Each row's probability of being its stratum's one event: the softmax of the rows' log-odds, averaged over the
// posterior.

struct StratumRow {
  double offset = 0;
  Vector features;                       // one for each of the posterior's weights
  std::vector<NewLevels::Source> noise;  // of its unseen levels
};

// Three rows, p and the ends of its interval, with a column for each row of the stratum.
Matrix predict_stratum(const Posterior& posterior, std::span<const StratumRow> rows, Predictive method, double level);

}  // namespace bayeslogit
