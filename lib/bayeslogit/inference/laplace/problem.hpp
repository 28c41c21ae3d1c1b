#pragma once

#include "bayeslogit/inference/likelihood/likelihood.hpp"
#include "bayeslogit/inference/prior/prior.hpp"

namespace bayeslogit {

struct GroupTerms;

// All that inference knows of a model and its data: p(w | data) ∝ p(data | w)·p(w).
struct Problem {
  const RowSource& rows;
  const Likelihood& likelihood;
  const Prior& prior;
  const GroupTerms* groups = nullptr;  // if there are any, the rows and the prior are those of the fixed effects
};

}  // namespace bayeslogit
