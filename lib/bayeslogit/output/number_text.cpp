#include "bayeslogit/output/number_text.hpp"

#include <fmt/format.h>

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

std::string rate_text(double p) { return p == 0 ? "0" : fmt::format("{:#.3g}", p); }

std::string expected_text(double count) {
  return count < 1000 ? fmt::format("{:.1f}", count) : with_commas(std::round(count));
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

std::string typeset(std::string_view numbers) {
  constexpr std::array superscripts{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  if (numbers.starts_with("1/") && numbers.find('e') != std::string_view::npos)
    return "1/(" + typeset(numbers.substr(2)) + ")";
  const auto is_digit = [&](std::size_t at) { return at < numbers.size() && numbers[at] >= '0' && numbers[at] <= '9'; };
  std::string text;
  for (std::size_t at = 0; at < numbers.size();) {
    const bool is_exponent = numbers[at] == 'e' && at > 0 && (is_digit(at - 1) || numbers[at - 1] == '.');
    const std::size_t digits = is_digit(at + 1) ? at + 1 : at + 2;
    if (!is_exponent || !is_digit(digits)) {
      text += numbers[at] == '-' ? "−" : std::string(1, numbers[at]);
      ++at;
      continue;
    }
    text += text == "1" ? "0" : "×10";
    if (numbers[at + 1] == '-') text += "⁻";
    for (at = digits; numbers[at] == '0' && is_digit(at + 1);) ++at;
    for (; is_digit(at); ++at) text += superscripts[numbers[at] - '0'];
  }
  return text;
}

std::string rounded_text(double value, int digits) {
  const double size = std::abs(value);
  if (size == 0) return "0";
  if (size < 1e-4 || !(size < 1e15)) return typeset(fmt::format("{:.{}g}", value, digits));
  const int decimals = std::max(0, digits - 1 - static_cast<int>(std::floor(std::log10(size))));
  std::string text = fmt::format("{:.{}f}", size, decimals);
  const auto whole_digits = static_cast<int>(std::min(text.find('.'), text.size()));
  if (decimals > 0) text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  // Four digits stand without a comma, since they may be a year.
  for (int at = whole_digits - 3; whole_digits > 4 && at > 0; at -= 3) text.insert(at, ",");
  return value < 0 ? "−" + text : text;
}

std::string fixed(double value, int decimals) { return typeset(fmt::format("{:.{}f}", value, decimals)); }

std::string percent_text(double share) {
  const double percent = 100 * share;
  if (percent > 0 && percent < 0.95) return typeset(fmt::format("{:#.2g}%", percent));
  if (percent < 100 && percent > 99.95) return ">99.9%";
  return fmt::format("{:.{}f}%", percent, (percent > 0 && percent < 9.95) || (percent > 99 && percent < 100) ? 1 : 0);
}

std::string capitalised(std::string text) {
  if (!text.empty() && text.front() >= 'a' && text.front() <= 'z') text.front() += 'A' - 'a';
  return text;
}

}  // namespace bayeslogit
