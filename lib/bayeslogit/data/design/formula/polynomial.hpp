// Orthogonal polynomials, on which the powers of a column are fitted and get their prior.
#pragma once

#include <optional>
#include <vector>

#include "bayeslogit/data/design/formula/spline.hpp"

namespace bayeslogit {

// What is left of x^k once all the lower powers are regressed out of it, over the training rows. With u = x − centre,
//
//   p(0) = 1,    p(j + 1) = (u − shifts[j])·p(j) − ratios[j]·p(j − 1).
struct Polynomial {
  double centre = 0;
  std::vector<double> shifts;  // k of each
  std::vector<double> ratios;

  double operator()(double x) const;
  // Of 1, x, … and x^k. The last is 1.
  std::vector<double> coefficients() const;
};

// `centre` is a value amid the column's. Empty if the column has no more than `degree` different values, so that
// nothing is left.
std::optional<Polynomial> fit_polynomial(const WeightedScan& scan, double centre, int degree,
                                         const Communicator& communicator = Communicator::single());

}  // namespace bayeslogit
