#pragma once

#include <optional>
#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

// Posterior draws of an average risk, or of a comparison of such risks.
struct RiskDraws {
  Vector values;
  // If the rows were sampled: the same by the other half of the sample. The two differ by its noise alone.
  Vector by_other_half;
};

enum class Scale { difference, ratio, odds_ratio };

// A risk against another, within each draw.
RiskDraws compare_risks(const RiskDraws& risk, const RiskDraws& baseline, Scale scale);
// A comparison against another on the same scale: a difference of differences, or a ratio of ratios.
RiskDraws compare_effects(const RiskDraws& effect, const RiskDraws& baseline, Scale scale);

struct Risk {
  double mean = 0;
  double lower = 0;
  double upper = 0;
  double p_positive = 0;  // that it exceeds 0, or that a ratio exceeds 1
  std::optional<double> p_above;
  double median = 0;  // unlike the mean, that of a ratio is the reciprocal of that of the opposite ratio
};

// `scale` is empty for a risk itself.
Risk summarise(const RiskDraws& draws, std::optional<Scale> scale, double level, std::optional<double> above = {});

}  // namespace bayeslogit
