// Numbers and tables for the terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bayeslogit {

using TextRows = std::vector<std::vector<std::string>>;

// Printable cells in aligned columns. `sides` has 'l' or 'r' for each.
std::string lay_out(const TextRows& cells, std::string_view sides);
// Pads the intervals below the heading so that their "to"s stand in one column.
void align_intervals(TextRows& cells, std::size_t column);
// A line of a summary: a label in the margin, then the text.
std::string labelled(std::string_view label, const std::string& text);
// Sentences, broken at spaces to fit a narrow terminal, with a line end.
std::string wrapped(std::string_view text);

// Two decimals, and never 0 or 1.
std::string probability_text(double p);
// Three significant digits, trailing zeros kept, of exp(log_ratio).
std::string ratio_text(double log_ratio);
// A Bayes factor: 29, 2.7 or 1/4.2.
std::string factor_text(double log_factor);

}  // namespace bayeslogit
