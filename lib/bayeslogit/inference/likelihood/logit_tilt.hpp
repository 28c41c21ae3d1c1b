#pragma once

#include "bayeslogit/inference/likelihood/binomial.hpp"

namespace bayeslogit {

// Of σ(b)^power·N(b | mean, variance), for 0 < power ≤ 1 and any mean and variance. Slower than logistic_normal.
TiltedMoments tilted_logistic(double mean, double variance, double power);

}  // namespace bayeslogit
