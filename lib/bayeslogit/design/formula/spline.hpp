#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "bayeslogit/parallel/communicator.hpp"

namespace bayeslogit {

// The part of a natural cubic spline with four knots that a straight line cannot give: two functions that are, over
// the training rows, orthogonal to 1, to x and to each other, each of sd ½.
struct Spline {
  std::array<double, 4> knots{};
  std::array<double, 8> mixing{};  // each function's four coefficients on the raw basis

  std::array<double, 2> operator()(double x) const;
};

// Shows this rank's (x, weight) pairs to a visitor, some at a time, as often as it is called.
using WeightedBatch = std::span<const std::pair<double, double>>;
using WeightedScan = std::function<void(const std::function<void(WeightedBatch)>& visit)>;

// With knots exactly at the 5, 35, 65 and 95% points, in five scans and constant memory. Empty if two knots coincide.
std::optional<Spline> fit_spline(const WeightedScan& scan, const Communicator& communicator = Communicator::single());

}  // namespace bayeslogit
