#pragma once

#include <span>

#include "bayeslogit/analysis/effects/contrasts.hpp"
#include "bayeslogit/analysis/model/labels.hpp"
#include "bayeslogit/analysis/model/model.hpp"

namespace bayeslogit {

// A contrast as the odds ratio for a stated change.
struct OddsRatio {
  const Contrast* contrast = nullptr;
  std::string name;    // of the term
  std::string change;  // "per 10", "b vs a"
  double step = 1;     // times the contrast, the log odds ratio
  std::string where;   // "at sex = F", if an interaction holds the term

  // The log odds ratio and its interval.
  double mean() const { return contrast->estimate.mean * step; }
  double lower() const { return contrast->estimate.lower * step; }
  double upper() const { return contrast->estimate.upper * step; }
  double clarity() const { return std::abs(contrast->estimate.mean) / contrast->estimate.sd; }
  std::string change_and_where() const { return where.empty() ? change : change + ", " + where; }
};

// For a narrow table: per unit, or per another power of ten if that could not be read. A term has one step in all its
// rows. Levels and names in the change are cut to `width`.
std::vector<OddsRatio> readable_odds_ratios(const Encoding& encoding, std::span<const Contrast> contrasts,
                                            std::size_t width);

// For a plot, where all share an axis: per a round number near each variable's sd, as average effects are.
std::vector<OddsRatio> typical_odds_ratios(const Model& model, std::span<const Contrast> contrasts,
                                           const Labels& labels);

// That change of a numeric variable, in words and in its units.
std::pair<std::string, double> typical_step(const Encoding& encoding, std::size_t variable, const Labels& labels);

// The rows that a table shows if it has more than `most`. Terms with many levels are cut first, to their
// clearest rows. If that leaves more than `most_ever`, only the clearest of all the rows stay.
std::vector<std::size_t> rows_of_long_table(const Encoding& encoding, std::span<const Estimate> estimates,
                                            std::size_t most, std::size_t most_ever = SIZE_MAX);

}  // namespace bayeslogit
