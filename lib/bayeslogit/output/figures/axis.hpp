#pragma once

#include <string>
#include <vector>

namespace bayeslogit {

struct Tick {
  double value = 0;
  std::string label;
};

struct Axis {
  double least = 0;
  double greatest = 1;
  std::vector<Tick> ticks;

  // From 0 at the least to 100 at the greatest.
  double percent(double value) const { return 100 * (value - least) / (greatest - least); }
};

// Ticks at round numbers, few enough for a phone. Every axis takes any range, even an empty or infinite one.
Axis linear_axis(double least, double greatest);
// The same, widened to begin and end at a tick.
Axis rounded_axis(double least, double greatest);
// Of probabilities, labelled as percentages.
Axis probability_axis(double least, double greatest);
// Of logarithms, labelled with the ratios. With `fractions`, a tenth is 1/10.
Axis ratio_axis(double least, double greatest, bool fractions = false);

}  // namespace bayeslogit
