#pragma once

#include "bayeslogit/inference/multilevel/group_terms.hpp"
#include "bayeslogit/support/math/logistic.hpp"
#include "harness/simulated_data.hpp"

namespace bayeslogit::simulated {

// Rows with an intercept, perhaps more fixed effects, and group terms. Their outcomes are drawn last.
struct SimulatedGroups {
  SimulatedGroups(Index rows, const Vector& fixed, Random& random, int trials = 1)
      : data(draw_data(rows, fixed, random, trials)), log_odds(data.features * fixed) {}

  // Row n gets the level `level_of(n)`. Returns the levels' effects, one level a column.
  Matrix add_term(Index levels, const std::function<Index(Index)>& level_of, const Vector& sds, Random& random) {
    GroupColumn& column = terms.columns.emplace_back(GroupColumn{levels});
    terms.priors.push_back({std::vector<SdPrior>(sds.size())});
    column.slopes.resize(sds.size() - 1);
    Matrix effects = sds.asDiagonal() * random.normals(sds.size(), levels);
    for (Index n = 0; n < log_odds.size(); ++n) {
      const Index level = column.level.emplace_back(static_cast<std::int32_t>(level_of(n)));
      log_odds[n] += effects(0, level);
      for (Index e = 1; e < sds.size(); ++e)
        log_odds[n] += effects(e, level) * column.slopes[e - 1].emplace_back(random.normal() / 2);
    }
    return effects;
  }

  void draw_outcomes(Random& random) {
    for (Index n = 0; n < log_odds.size(); ++n) {
      data.events[n] = 0;
      for (int trial = 0; trial < data.trials[n]; ++trial)
        data.events[n] += random.uniform() < sigmoid(log_odds[n]) ? 1 : 0;
    }
  }

  Data data;
  Vector log_odds;
  GroupTerms terms;
};

}  // namespace bayeslogit::simulated
