#include "bayeslogit/output/figures/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// The least of 1, 2, 5, 10, 20, ... times a power of ten that is no less than `least`.
double round_up(double least) {
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  for (const double digit : {1, 2, 5}) {
    if (digit * power >= least * (1 - 1e-9)) return digit * power;
  }
  return 10 * power;
}

// Makes the range finite and of some width, whatever it was.
void give_width(double& least, double& greatest, double limit = 1e300) {
  for (double* end : {&least, &greatest}) *end = std::isnan(*end) ? 0 : std::clamp(*end, -limit, limit);
  const double room = std::max(1e-10 * std::abs(least), 1e-290);
  if (greatest - least > room) return;
  greatest = least + (std::abs(least) < 1e-290 ? 1 : room);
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
  Axis axis = rounded_axis(least, greatest);
  for (Tick& tick : axis.ticks) tick.label = rounded_text(100 * tick.value, 9) + "%";
  return axis;
}

Axis ratio_axis(double least, double greatest, bool fractions) {
  constexpr double widest = 1e9;
  if (least != greatest || !(std::abs(least) < widest)) give_width(least, greatest, widest);
  const double margin = std::max(0.04 * (greatest - least), 1e-6);
  Axis axis{least - margin, greatest + margin};
  const double decades = (axis.greatest - axis.least) / std::numbers::ln10;
  if (decades < 0.9) {
    if (std::abs(least) > 600) return axis;  // the ratios are beyond a double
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

}  // namespace bayeslogit
