#pragma once

#include "bayeslogit/likelihood/likelihood.hpp"
#include "bayeslogit/prior/prior.hpp"

namespace bayeslogit {

// All that inference knows of a model and its data: p(w | data) ∝ p(data | w)·p(w).
struct Problem {
  const RowSource& rows;
  const Likelihood& likelihood;
  const Prior& prior;
};

}  // namespace bayeslogit
