#include "bayeslogit/output/number_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

std::string probability_text(double p) { return p > 0.995 ? ">0.99" : p < 0.005 ? "<0.01" : fmt::format("{:.2f}", p); }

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

ResultField::Format with_decimals(int count) {
  return [count](double x) { return fmt::format("{:.{}f}", x, count); };
}

std::string interval_title(double level, std::string_view kind) { return fmt::format("{:g}% {}", 100 * level, kind); }

std::array<std::string, 3> points_text(double mean, double lower, double upper) {
  const double width = 100 * (upper - lower);
  const int decimals = width > 0 ? static_cast<int>(std::clamp(1 - std::floor(std::log10(width)), 1.0, 6.0)) : 1;
  const auto text = [&](double p) { return std::abs(p) < 1e-14 ? "0" : fmt::format("{:+.{}f}", 100 * p, decimals); };
  return {text(mean), text(lower), text(upper)};
}

}  // namespace bayeslogit
