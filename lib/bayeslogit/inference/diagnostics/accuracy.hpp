// How far an approximate posterior is from the exact one, and the verdict on that.
#pragma once

#include <cmath>
#include <string>
#include <string_view>

#include "bayeslogit/verdict.hpp"

namespace bayeslogit {

std::string_view name_of(Verdict verdict);

// Estimates, each the largest over the quantities that are checked. One that could not be made is infinite.
struct Accuracy {
  double shift = 0;           // of a mean, in sds
  double sd_error = 0;        // |approximate sd / exact sd − 1|
  double evidence_error = 0;  // in nats; 0 under a flat prior, which has no evidence

  // The worst of the verdicts on the three.
  Verdict verdict() const;
  bool is_good() const { return verdict() == Verdict::good; }
  // The largest of the three errors, each as a multiple of its limit.
  double relative_to(const Accuracy& limits) const;
  // Those that reach their limits, as in "sds off by up to about 22%".
  std::string faults(const Accuracy& limits) const;
};

// A verdict needs each error to be below its limit.
inline constexpr Accuracy good_limits{0.25, 0.12, 0.5};
inline constexpr Accuracy fair_limits{0.5, 0.25, 1.5};
// EP's check sees less of the error in an sd than Laplace's does.
inline constexpr Accuracy ep_limits{0.25, 0.08, 0.5};
inline constexpr Accuracy unknown_accuracy{HUGE_VAL, HUGE_VAL, HUGE_VAL};
// What the automatic choice of a method promises.
inline constexpr Accuracy promised_accuracy{0.1, 0.08, 0.1};

}  // namespace bayeslogit
