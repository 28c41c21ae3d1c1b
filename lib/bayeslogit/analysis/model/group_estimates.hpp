#pragma once

#include "bayeslogit/analysis/model/model.hpp"

namespace bayeslogit {

// The posterior of the group terms in the user's own units.

struct Interval {
  double mean = 0;
  double sd = 0;
  double lower = 0;
  double upper = 0;
};

// An sd or a correlation.
struct SpreadEstimate {
  std::string name;
  std::size_t term = 0;
  Interval value;
  bool is_sd = true;
  double unit = 1;  // times this, a slope's sd is on the scale of its prior
  // On the first sd of a grouping: the share of the variance on the latent scale that its terms bring, averaged over
  // the rows (Johnson 2014).
  std::optional<double> icc;
};
std::vector<SpreadEstimate> estimate_spreads(const Model& model, double level);

// The effects of one term: those of its first level, then those of the second, and so on.
std::vector<Interval> estimate_levels(const Model& model, std::size_t term, double level, const Context& context);

}  // namespace bayeslogit
