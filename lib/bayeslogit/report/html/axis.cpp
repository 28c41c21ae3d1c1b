#include "bayeslogit/report/html/axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "bayeslogit/base/text.hpp"

namespace bayeslogit::html {
namespace {

// The least of 1, 2, 5, 10, 20, ... times a power of ten that is no less than `least`.
double round_up(double least) {
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  for (const double digit : {1, 2, 5}) {
    if (digit * power >= least * (1 - 1e-9)) return digit * power;
  }
  return 10 * power;
}

void give_width(double& least, double& greatest) {
  const double room = std::max(1e-10 * std::abs(least), 1e-150);
  if (greatest - least > room) return;
  greatest = least + std::max(room, least == 0 ? 1.0 : 0.0);
}

Axis ticked(double least, double greatest, double step) {
  Axis axis{least, greatest};
  const double first = std::ceil(least / step - 1e-6);
  for (int i = 0; first + i <= greatest / step + 1e-6; ++i)
    axis.ticks.push_back({(first + i) * step, rounded_text((first + i) * step, 12)});
  return axis;
}

std::string ratio_label(double log_ratio, bool fractions) {
  if (fractions && log_ratio < -1e-9) return "1/" + ratio_label(-log_ratio, false);
  const double exponent = log_ratio / std::numbers::ln10;
  return std::abs(exponent) > 3.9 ? typeset(fmt::format("1e{:.0f}", exponent)) : rounded_text(std::exp(log_ratio));
}

}  // namespace

std::string typeset(std::string_view number) {
  constexpr std::array superscripts{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  const std::size_t e = number.find('e');
  if (e != std::string_view::npos && number.starts_with("1/")) return "1/(" + typeset(number.substr(2)) + ")";
  std::string text;
  for (const char c : number.substr(0, e)) text += c == '-' ? "−" : std::string(1, c);
  if (e == std::string_view::npos) return text;
  text = text == "1" ? "10" : text + "×10";
  if (number[e + 1] == '-') text += "⁻";
  for (const char digit : number.substr(number.find_first_not_of("+-0", e + 1))) text += superscripts[digit - '0'];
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

Axis linear_axis(double least, double greatest) {
  give_width(least, greatest);
  const double step = round_up((greatest - least) / 5.5);
  Axis axis = ticked(least, greatest, step);
  std::size_t characters = 0;
  for (Tick& tick : axis.ticks) {
    if (step >= 1e5 && tick.value != 0) {
      const double decimals =
          std::floor(std::log10(std::abs(tick.value)) + 1e-12) - std::floor(std::log10(step) + 1e-12);
      tick.label = typeset(fmt::format("{:.{}e}", tick.value, static_cast<int>(decimals)));
    }
    characters = std::max(characters, display_width(tick.label));
  }
  // Long labels are thinned, and their ticks stay.
  constexpr double characters_across = 27;
  const auto every = static_cast<std::size_t>((characters + 0.5) * (greatest - least) / step / characters_across) + 1;
  for (std::size_t i = 0; i < axis.ticks.size(); ++i) {
    if (i % every != 0) axis.ticks[i].label.clear();
  }
  return axis;
}

Axis rounded_axis(double least, double greatest) {
  give_width(least, greatest);
  const double step = round_up((greatest - least) / 5.5);
  return ticked(std::floor(least / step + 1e-6) * step, std::ceil(greatest / step - 1e-6) * step, step);
}

Axis probability_axis(double least, double greatest) {
  Axis axis = rounded_axis(least, std::max(greatest, least + 1e-9));
  for (Tick& tick : axis.ticks) tick.label = rounded_text(100 * tick.value, 9) + "%";
  return axis;
}

Axis ratio_axis(double least, double greatest, bool fractions) {
  const double margin = std::max(0.04 * (greatest - least), 1e-6);
  Axis axis{least - margin, greatest + margin};
  const double decades = (axis.greatest - axis.least) / std::numbers::ln10;
  if (decades < 0.9) {
    for (const Tick& tick : linear_axis(std::exp(axis.least), std::exp(axis.greatest)).ticks)
      axis.ticks.push_back({std::log(tick.value), tick.label});
    return axis;
  }
  const std::vector<double> digits = decades < 2.4   ? std::vector<double>{1, 2, 5}
                                     : decades < 3.5 ? std::vector<double>{1, 3}
                                                     : std::vector<double>{1};
  const double step = std::max(1.0, round_up(decades / 6)) * std::numbers::ln10;
  const double first = std::floor(axis.least / step) - 1;
  for (int i = 0; (first + i - 1) * step <= axis.greatest; ++i) {
    for (const double digit : digits) {
      const bool mirrored = fractions && first + i < 0 && digit > 1;  // 1/3 in place of 0.3
      const double value = mirrored ? (first + i + 1) * step - std::log(digit) : (first + i) * step + std::log(digit);
      if (value >= axis.least && value <= axis.greatest) axis.ticks.push_back({value, ratio_label(value, fractions)});
    }
  }
  return axis;
}

}  // namespace bayeslogit::html
