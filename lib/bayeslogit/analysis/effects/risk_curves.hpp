// The average risk, were one column set to the same value in every training row; and perhaps a second column too.
#pragma once

#include "bayeslogit/analysis/effects/average_risk.hpp"

namespace bayeslogit {

// Equal bins. Where the values lie on a lattice, as whole numbers do, each bin holds equally many of its points.
struct Histogram {
  double first_edge = 0;
  double width = 1;
  std::vector<double> shares;  // of the trials
};

// The risks along a curve, for one class of the outcome and one value of the partner.
struct RiskSeries {
  std::vector<Risk> risks;
  // Each value against the first or, for a continuous column, its upper landmark against its lower.
  std::vector<Risk> changes;
  std::size_t lowest = 0;
  std::size_t highest = 0;
  Risk span;           // the highest risk less the lowest
  bool dips = false;   // the risk is clearly higher at both ends than at its lowest
  bool peaks = false;  // or clearly lower than at its highest. Both hold if it turns more than once
};

// Where the column's effect differs most between two values of the partner. Of grades, the highest is taken.
struct Modification {
  std::size_t change = 0;  // among those of a series
  std::size_t outcome = 0;
  Risk difference;
};

struct RiskCurve {
  std::size_t column = 0;
  std::optional<std::size_t> partner;
  bool is_continuous = false;
  std::vector<double> values;  // a grid over the central 99% of a column, its only two numbers, or indices of levels
  std::array<double, 2> landmarks{};   // of a continuous column: round numbers near its quartiles
  Histogram histogram;                 // likewise
  std::vector<double> partner_values;  // indices of levels, or up to three numbers
  // Of a column that the model takes in steps, those of steps_of(). Otherwise these are empty.
  std::vector<std::string> value_names;
  std::vector<std::string> partner_names;
  bool is_mirrored = false;
  std::size_t outcomes = 1;
  std::vector<RiskSeries> all_series;
  Modification modification;  // if it has a partner

  const RiskSeries& series(std::size_t outcome = 0, std::size_t partner_value = 0) const {
    return all_series[partner_value * outcomes + outcome];
  }
};

struct RiskCurves {
  std::vector<RiskCurve> curves;
  std::vector<RiskCurve> interactions;
  std::vector<RiskCurve> mirrored;  // the same, with the column and the partner changing places
  RiskEffort effort;
};

// The pairs of columns that share a term. A continuous column comes first in its pair.
std::vector<std::array<std::size_t, 2>> interacting_columns(const Encoding& encoding);

// Whether the risk may turn as the column rises.
bool may_turn(const Encoding& encoding, std::size_t column);

// Whether the term with this name is only the straight part of such a column's curve, and so says nothing alone.
bool is_straight_part(const Encoding& encoding, const std::string& term);

// Of a column with many levels, the reference and the commonest others are taken.
RiskCurves risk_curves(const Dataset& data, const Posterior& posterior, std::span<const std::size_t> columns,
                       std::span<const std::array<std::size_t, 2>> pairs, const RiskOptions& options,
                       const Context& context);

}  // namespace bayeslogit
