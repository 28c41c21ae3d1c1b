#pragma once

#include "bayeslogit/analysis/model/coefficients.hpp"
#include "bayeslogit/analysis/model/model.hpp"
#include "bayeslogit/inference/fit/draws.hpp"

namespace bayeslogit {

// What the summary command takes from a model, beyond recall_training.

// The group term with this name, such as herd, school:room or (1|herd).
std::size_t find_group(const Model& model, const std::string& typed);

struct NamedDraws {
  std::vector<std::string> names;
  Matrix draws;  // one a column
};
// Of the reported coefficients, and then of the sds and correlations of any group terms.
NamedDraws draw_parameters(const Model& model, Index count, std::uint64_t seed, Spacing spacing,
                           const Context& context);

// A function of those parameters, summarised over the draws.
struct FunctionEstimate : Estimate {
  std::string expression;
  double median = 0;
  bool is_condition = false;  // so its mean is the probability that it holds
};

}  // namespace bayeslogit
