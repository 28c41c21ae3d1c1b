#pragma once

#include "bayeslogit/math/logistic.hpp"

namespace bayeslogit {

// The tilted density σ(a)^power·N(a | μ, v). Its mean is μ + v·slope.
struct TiltedMoments : LogisticNormal {
  // Its variance over v. This is 1 − v·curvature, but keeps its digits when the likelihood is far the narrower.
  double shrinkage = 1;
};

// For 0 < power ≤ 1, and any mean and variance. Slower than logistic_normal.
TiltedMoments tilted_moments(double mean, double variance, double power);

}  // namespace bayeslogit
