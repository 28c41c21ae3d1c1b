#include "bayeslogit/output/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

std::string probability_text(double p) { return p > 0.995 ? ">0.99" : p < 0.005 ? "<0.01" : fmt::format("{:.2f}", p); }

std::string lay_out(const TextRows& cells, std::string_view sides) {
  std::vector<std::size_t> widths(sides.size());
  for (const auto& row : cells) {
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], display_width(row[c]));
  }
  std::string text;
  for (const auto& row : cells) {
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::string padding(widths[c] - display_width(row[c]), ' ');
      text += c < 2 ? "  " : "   ";
      text += sides[c] == 'l' ? row[c] + padding : padding + row[c];
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

void align_intervals(TextRows& cells, std::size_t column) {
  const auto rows = std::span(cells).subspan(1);
  std::size_t widest = 0;
  for (const auto& row : rows) widest = std::max(widest, row[column].find(' '));
  for (auto& row : rows) row[column].insert(0, widest - row[column].find(' '), ' ');
}

std::string ratio_text(double log_ratio) {
  const double ratio = std::exp(log_ratio);
  if (ratio >= 1e-4 && ratio < 1e6) {
    const double rounded = read_number(fmt::format("{:.2e}", ratio), '.').value;
    return rounded >= 100 ? with_commas(rounded) : fmt::format("{:#.3g}", rounded);
  }
  const double digits = log_ratio / std::numbers::ln10 + std::log10(1 / 0.995);  // so that 9.96 is 1.0 of the next
  const double exponent = std::floor(digits);
  return fmt::format("{:.1f}e{:.0f}", std::max(1.0, 0.995 * std::pow(10.0, digits - exponent)), exponent);
}

std::string factor_text(double log_factor) {
  if (log_factor < -0.049) return "1/" + factor_text(-log_factor);
  const double factor = std::exp(log_factor);
  if (factor >= 999.5) return ratio_text(log_factor);
  return fmt::format("{:.{}f}", factor, factor >= 9.95 ? 0 : 1);  // from 10 up a decimal would be false precision
}

std::string labelled(std::string_view label, const std::string& text) { return fmt::format("{:<16}{}\n", label, text); }

std::string wrapped(std::string_view text) {
  constexpr std::size_t width = 88;
  std::string lines;
  std::size_t used = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view word = text.substr(at, text.find(' ', at) - at);
    if (used > 0 && used + display_width(word) > width) used = 0;
    if (at > 0) lines += used == 0 ? '\n' : ' ';
    lines += word;
    used += display_width(word) + 1;
    at += word.size() + 1;
  }
  return lines + '\n';
}

}  // namespace bayeslogit
