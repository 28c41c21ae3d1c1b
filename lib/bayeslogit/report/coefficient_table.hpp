#pragma once

#include "bayeslogit/report/training_report.hpp"

namespace bayeslogit {

// Odds ratios, each for a step at which it can be read; or the weights themselves.
std::string coefficient_table(const Training& training, const SummaryStyle& style);

// Three significant digits, trailing zeros kept, of exp(log_ratio).
std::string ratio_text(double log_ratio);

}  // namespace bayeslogit
