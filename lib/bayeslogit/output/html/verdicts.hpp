#pragma once

#include "bayeslogit/output/html/draft.hpp"

namespace bayeslogit::html {

// From the surest that a column or an interaction matters to the surest that it does not.
enum class Weight { strong, moderate, clear, suggestive, unclear, little };

std::string weight_name(Weight weight);

// All that the summary says of one column, or of the interaction of two.
struct Finding {
  std::string name;
  Weight weight = Weight::unclear;
  std::string reason;
  std::vector<std::string> sentences;  // none for a column whose effects are told with an interaction
  double size = 0;                     // of the change that they tell
  const Effect* effect = nullptr;      // that change, if it is an average effect
  const RiskCurve* curve = nullptr;    // or else the figure that shows it, if any does
  std::size_t outcome = 0;
  bool is_pooled = false;  // over groups that each have their own effect
};

// The columns in the model's order, and then the interactions.
std::vector<Finding> list_findings(const Draft& draft);

}  // namespace bayeslogit::html
