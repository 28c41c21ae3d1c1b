// Values of a log density on a lattice around its mode. The axes are those along which it is nearly a standard normal.
#pragma once

#include <map>

#include "bayeslogit/inference/multilevel/integration/hyper_density.hpp"

namespace bayeslogit {

struct Lattice {
  using Point = std::vector<int>;

  // In sds. The trapezoid rule on a normal is then good to 0.1%, and three points give the mean of a skewed one.
  static constexpr double spacing = 1.6;

  Vector centre;
  Matrix axes;  // a column for each: one step in θ
  std::map<Point, HyperNode> nodes;

  Index size() const { return centre.size(); }
  Point origin() const { return Point(centre.size()); }
  const HyperNode& on_axis(Index axis, int steps) const { return nodes.at(moved(origin(), axis, steps)); }
  double peak() const;

  static Point moved(Point point, Index axis, int steps) {
    point[axis] += steps;
    return point;
  }

  // Evaluates those that are new.
  void extend(const std::vector<Point>& points, HyperDensity& density, bool with_gradients = false);
};

// Moves θ near the mode, by BFGS on the gradient alone. Returns its estimate of the negative Hessian.
Matrix approach_by_gradient(HyperDensity& density, Vector& theta);

// Finds the mode. The result has that point, and its neighbours along each axis.
Lattice centred_lattice(HyperDensity& density, Vector start);

}  // namespace bayeslogit
