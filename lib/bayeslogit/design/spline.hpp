#pragma once

#include <array>
#include <optional>
#include <utility>
#include <vector>

namespace bayeslogit {

// The part of a natural cubic spline with four knots that a straight line cannot give: two functions that are, over
// the training rows, orthogonal to 1, to x and to each other, each of sd ½.
struct Spline {
  std::array<double, 4> knots{};
  std::array<double, 8> mixing{};  // each function's four coefficients on the raw basis

  std::array<double, 2> operator()(double x) const;
};

// From (x, weight) pairs, with knots at the 5, 35, 65 and 95% points. Empty if two knots coincide.
std::optional<Spline> fit_spline(std::vector<std::pair<double, double>> sample);

}  // namespace bayeslogit
