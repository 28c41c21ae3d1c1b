// Product rules for integrals against a standard normal, in a series of grades that each have more points than the
// last. A rule is Gauss–Hermite's while its points are few, and then the trapezoid rule, which that tends to. Points
// that weigh next to nothing are left out.
#pragma once

#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

struct NormalRule {
  Matrix points;       // one a row
  Vector log_volumes;  // ∫ f ≈ Σ exp(log_volume)·f(point), for an f that is like the normal density
};

inline constexpr int normal_rule_grades = 24;

// The first grade with at least that many points along each axis, or the last with at most `most_points` in all.
int normal_rule_grade(Index dimension, double points_an_axis, double most_points);

// Each is made once, and threads may call this at once.
const NormalRule& normal_rule(Index dimension, int grade);

}  // namespace bayeslogit
