// What a model keeps of its rows' likelihood, so that an update can go on from it.
//
// No Gaussian stands for a level with few rows: one row gives it a cliff and a plateau. But the other weights v move
// all of a level's rows nearly alike. With T the weighted regression of the rows' features φ on the features z of the
// level's effects u, a row's linear predictor is
//
//   zᵀs + (φ − Tᵀz)ᵀv,   where s = u + Tv
//
// Of the second part, which is the row's contrast with its level, one number c is kept: what the features add at
// their present weights. With λ the regression of the features on c over all levels, a summary row has the predictor
//
//   zᵀs + c·λᵀv + offset
//
// and stands for all of the level's rows that are much alike in it. So the likelihood keeps its whole shape in s, and
// in the overall size of the contrasts, which goes with the sds. A Gaussian factor takes what is left of the contrasts,
// and the levels that have many rows. It is exactly 1 where every level has one row.
#pragma once

#include <cstdint>
#include <vector>

#include "bayeslogit/support/math/linear_map.hpp"

namespace bayeslogit {

struct RowSummary {
  // The columns of `rows`. The outcome is the events or the class, and z takes the columns from `features` on.
  enum Column : Index { offset, outcome, trials, contrast, features };

  std::vector<std::int32_t> level_starts;  // in `rows`, for each level of the finest term, and then the end
  Matrix rows;
  LinearMap shifts;  // T, from all the weights to all the weights
  Vector direction;  // λ, over all the weights
  // The factor exp(gᵀw − ½ wᵀAw), with the lower triangle of A.
  Vector gradient;
  LinearMap curvature;

  bool is_empty() const { return level_starts.empty(); }
};

}  // namespace bayeslogit
