#pragma once

#include <optional>
#include "bayeslogit/inference/diagnostics/scores.hpp"

namespace bayeslogit {

// How a rule fares that calls a trial an event where its probability is at least `threshold`.
struct ThresholdCounts {
  double threshold = 0.5;
  double true_positives = 0;
  double false_positives = 0;
  double false_negatives = 0;
  double true_negatives = 0;

  void add(double p, double events, double trials);
  void operator+=(const ThresholdCounts& other);

  // Vickers and Elkin (2006): (TP − FP·t/(1 − t)) / n, for this rule and for calling every trial an event.
  ValueWithError net_benefit() const;
  double net_benefit_of_all() const;
};

struct Proportion {
  double count = 0;
  double total = 0;

  std::optional<double> value() const { return total > 0 ? std::optional(count / total) : std::nullopt; }
  // Wilson's, which reaches `z` standard errors.
  std::array<double, 2> interval(double z) const;
};

struct ThresholdRates {
  explicit ThresholdRates(const ThresholdCounts& counts);

  Proportion sensitivity;
  Proportion specificity;
  Proportion ppv;
  Proportion npv;
};

}  // namespace bayeslogit
