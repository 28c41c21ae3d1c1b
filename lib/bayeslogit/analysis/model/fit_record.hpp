#pragma once

#include <optional>
#include <vector>

#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/inference/fit/fit.hpp"
#include "bayeslogit/inference/sampling/sampling.hpp"

namespace bayeslogit {

// The Laplace approximation, for the reported coefficients in their order.
struct LaplaceRecord {
  std::optional<double> log_evidence;
  std::vector<double> modes;
  std::vector<double> sds;
};

// Of a survey design.
struct DesignRecord {
  std::size_t clusters = 0;
  std::size_t strata = 0;

  double degrees_of_freedom() const { return static_cast<double>(clusters - strata); }
};

// What training measured, which the model keeps so that it can be shown again without the data.
struct FitRecord {
  int iterations = 0;
  double log_likelihood = 0;
  std::optional<double> log_bayes_factor;  // over the intercept alone
  std::optional<Accuracy> check;           // of the Laplace approximation, whatever the method
  std::optional<Accuracy> refined_check;   // of the method, if that is corrected or EP
  std::optional<LaplaceRecord> laplace;    // unless it is the posterior itself
  std::optional<Scores> left_out;
  std::optional<NewLevelScores> new_levels;
  std::optional<SamplingSummary> sampling;
  std::optional<DesignRecord> design;
};

}  // namespace bayeslogit
