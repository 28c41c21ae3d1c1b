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
// Three significant digits, so that rare events can be read.
std::string rate_text(double p);
// An expected number of events.
std::string expected_text(double count);
ResultField::Format with_decimals(int count);

// "95% interval"
std::string interval_title(double level, std::string_view kind = "interval");

// A change in probability in percentage points, with signs, and with as many decimals as its interval's width warrants.
std::array<std::string, 3> points_text(double mean, double lower, double upper);

// The rest are for figures and the report.

// To so many significant digits, with thousands separated, and with an exponent only if very large or small.
std::string rounded_text(double value, int digits = 3);
// With true minus signs, and powers of ten in place of e. For numbers, not for names.
std::string typeset(std::string_view numbers);
// Fixed decimals, with a true minus sign.
std::string fixed(double value, int decimals);
std::string percent_text(double share);
inline std::string range_text(const std::string& lower, const std::string& upper) { return lower + " to " + upper; }
std::string capitalised(std::string text);

}  // namespace bayeslogit
