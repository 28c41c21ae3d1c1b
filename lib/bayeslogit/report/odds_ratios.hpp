// Each coefficient but the intercept, as the odds ratio for a stated change.
#pragma once

#include <span>

#include "bayeslogit/model/coefficients.hpp"

namespace bayeslogit {

struct OddsRatio {
  const Estimate* estimate = nullptr;
  std::string change;  // "per 10", "b vs a"
  double step = 1;     // times the coefficient, the log odds ratio
};

// For a narrow table: per unit, or per another power of ten if that could not be read. Long levels are cut.
std::vector<OddsRatio> readable_odds_ratios(const Encoding& encoding, std::span<const Estimate> estimates);

// For a plot, where all share an axis: per a round number near each variable's sd, as average effects are.
std::vector<OddsRatio> typical_odds_ratios(const Encoding& encoding, std::span<const Estimate> estimates);

}  // namespace bayeslogit
