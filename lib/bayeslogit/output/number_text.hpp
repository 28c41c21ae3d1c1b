// Numbers as a reader sees them.
#pragma once

#include <array>

#include "bayeslogit/output/result.hpp"

namespace bayeslogit {

// Two decimals, and never 0 or 1.
std::string probability_text(double p);
// Three significant digits, trailing zeros kept, of exp(log_ratio).
std::string ratio_text(double log_ratio);
// A Bayes factor: 29, 2.7 or 1/4.2.
std::string factor_text(double log_factor);
ResultField::Format with_decimals(int count);

// "95% interval"
std::string interval_title(double level, std::string_view kind = "interval");

// A change in probability in percentage points, with signs, and with as many decimals as its interval's width warrants.
std::array<std::string, 3> points_text(double mean, double lower, double upper);

}  // namespace bayeslogit
