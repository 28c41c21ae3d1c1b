#pragma once

#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

// Points that stand for a standard normal far better than as many random ones: Sobol's, one in each row. `count` is a
// power of two. They are made once, and threads may call this at once.
const Matrix& normal_points(Index count, Index dimension);

}  // namespace bayeslogit
