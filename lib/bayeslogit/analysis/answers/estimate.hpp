// Any function of the parameters, evaluated at each draw from the posterior.
#pragma once

#include "bayeslogit/analysis/model/coefficients.hpp"
#include "bayeslogit/analysis/model/model.hpp"

namespace bayeslogit {

struct FunctionEstimate : Estimate {
  std::string expression;
  double median = 0;
  bool is_condition = false;  // so its mean is the probability that it holds
};

// Each is NAME = EXPRESSION, or an expression alone. An expression may use the names before it.
std::vector<FunctionEstimate> estimate_functions(const Model& model, std::span<const std::string> typed, double level,
                                                 std::uint64_t seed, Notes& notes, const Context& context);

}  // namespace bayeslogit
