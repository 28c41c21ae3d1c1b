// Would the model gain from further features, whose weights γ it holds at 0?
//
// With the other weights at their best for each γ, the log posterior near γ = 0 is Uᵀγ − ½ γᵀVγ. If the model is right,
// the score statistic UᵀV⁻¹U is about chi-squared. Where events are few, its tail is far heavier than that. So a large
// one must be borne out: it counts for no more than twice what the log posterior really gains on the way to V⁻¹U.
#pragma once

#include "bayeslogit/analysis/misfit/examined_rows.hpp"

namespace bayeslogit::misfit {

struct ScoreTest {
  Index degrees = 0;  // 0 if the features add nothing to the model's own, or if the fit is too near singular to tell
  double statistic = 0;
  // Under a survey design, the statistic is about `inflation` times a mean of `evenness`·degrees squared normals (Rao
  // and Scott).
  double inflation = 1;
  double evenness = 1;
};

// Each set of features is tested alone. `likelihood` is that of the rows with the features.
std::vector<ScoreTest> score_tests(const Examination& examination, const Likelihood& likelihood,
                                   std::span<const Features> sets);

// Rough processor cycles for so many features on one row.
double score_test_cycles(const Shape& shape, Index features);

}  // namespace bayeslogit::misfit
