#include "bayeslogit/inference/diagnostics/threshold.hpp"

#include <algorithm>
#include <cmath>

namespace bayeslogit {

void ThresholdCounts::add(double p, double events, double trials) {
  (p >= threshold ? true_positives : false_negatives) += events;
  (p >= threshold ? false_positives : true_negatives) += trials - events;
}

void ThresholdCounts::operator+=(const ThresholdCounts& other) {
  true_positives += other.true_positives;
  false_positives += other.false_positives;
  false_negatives += other.false_negatives;
  true_negatives += other.true_negatives;
}

// It is the mean over trials of a gain of 1, of −t/(1 − t) or of 0.
ValueWithError ThresholdCounts::net_benefit() const {
  const double trials = true_positives + false_positives + false_negatives + true_negatives;
  const double harm = threshold / (1 - threshold);
  const double mean = (true_positives - harm * false_positives) / trials;
  const double square = (true_positives + harm * harm * false_positives) / trials;
  return {mean, std::sqrt(std::max(square - mean * mean, 0.0) / trials)};
}

double ThresholdCounts::net_benefit_of_all() const {
  return ThresholdCounts{threshold, true_positives + false_negatives, false_positives + true_negatives}
      .net_benefit()
      .value;
}

std::array<double, 2> Proportion::interval(double z) const {
  const double centre = (count + z * z / 2) / (total + z * z);
  const double half = z * std::sqrt(std::max(0.0, count * (total - count) / total) + z * z / 4) / (total + z * z);
  return {count == 0 ? 0 : std::max(0.0, centre - half), std::min(1.0, centre + half)};
}

ThresholdRates::ThresholdRates(const ThresholdCounts& counts)
    : sensitivity{counts.true_positives, counts.true_positives + counts.false_negatives},
      specificity{counts.true_negatives, counts.true_negatives + counts.false_positives},
      ppv{counts.true_positives, counts.true_positives + counts.false_positives},
      npv{counts.true_negatives, counts.true_negatives + counts.false_negatives} {}

}  // namespace bayeslogit
