#pragma once

#include <optional>
#include "bayeslogit/diagnostics/accuracy.hpp"
#include "bayeslogit/fit/fit.hpp"
#include "bayeslogit/inference/sampling/sampling.hpp"

namespace bayeslogit {

// What training measured, which the model keeps so that it can be shown again without the data.
struct FitRecord {
  int iterations = 0;
  double log_likelihood = 0;
  std::optional<double> log_bayes_factor;  // over the intercept alone
  std::optional<Accuracy> check;           // of the Laplace approximation, whatever the method
  std::optional<Accuracy> ep_check;        // if that is the method
  std::optional<Scores> left_out;
  std::optional<NewLevelScores> new_levels;
  std::optional<SamplingSummary> sampling;
};

}  // namespace bayeslogit
