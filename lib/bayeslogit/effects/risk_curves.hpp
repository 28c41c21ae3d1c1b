// The average probability of the event, were one column set to the same value in every training row.
#pragma once

#include "bayeslogit/effects/average_risk.hpp"

namespace bayeslogit {

struct RiskCurve {
  std::size_t column = 0;
  bool is_continuous = false;
  std::vector<double> values;  // a grid over the central 99% of a column, its only two numbers, or indices of levels
  std::vector<Risk> risks;
  std::vector<double> histogram;  // of a continuous column: the share of trials in equal bins across the grid
};

struct RiskCurves {
  std::vector<RiskCurve> curves;
  RiskEffort effort;
};

// Of a column with many levels, the reference and the commonest others are taken.
RiskCurves risk_curves(const Dataset& data, const Encoding& encoding, const Posterior& posterior,
                       std::span<const std::size_t> columns, const RiskOptions& options, const Context& context);

}  // namespace bayeslogit
