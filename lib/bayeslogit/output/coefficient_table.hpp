#pragma once

#include "bayeslogit/output/training_report.hpp"

namespace bayeslogit {

// Odds ratios, each for a step at which it can be read; or the weights themselves.
std::string coefficient_table(const Model& model, const std::vector<Estimate>& coefficients, double level,
                              const SummaryStyle& style);

}  // namespace bayeslogit
