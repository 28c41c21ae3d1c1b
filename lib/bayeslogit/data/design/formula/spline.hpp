// Natural cubic splines.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "bayeslogit/support/parallel/communicator.hpp"

namespace bayeslogit {

inline constexpr int fewest_knots = 3;
inline constexpr int most_knots = 7;

// The part of a natural cubic spline with k knots that a straight line cannot give: k − 2 functions that are, over
// the training rows, orthogonal to 1, to x and to each other, each of sd ½.
struct Spline {
  std::vector<double> knots;
  std::vector<double> mixing;  // each function's k coefficients on the raw basis

  int parts() const { return static_cast<int>(knots.size()) - 2; }
  double operator()(double x, int part) const;
};

// Shows this rank's (x, weight) pairs to a visitor, some at a time, as often as it is called.
using WeightedBatch = std::span<const std::pair<double, double>>;
using WeightedScan = std::function<void(const std::function<void(WeightedBatch)>& visit)>;

// The knots lie exactly at Harrell's quantiles, which are the 5, 35, 65 and 95% points for four. They may coincide.
// This takes four scans and constant memory.
std::vector<double> knots_at_quantiles(const WeightedScan& scan, int count,
                                       const Communicator& communicator = Communicator::single());
// The same quantiles of the distinct values, or of a fixed sample of them if there are more than 65,536.
std::vector<double> knots_among_distinct(const WeightedScan& scan, int count,
                                         const Communicator& communicator = Communicator::single());

// Empty if two knots coincide.
std::optional<Spline> fit_spline(const WeightedScan& scan, std::vector<double> knots,
                                 const Communicator& communicator = Communicator::single());

}  // namespace bayeslogit
