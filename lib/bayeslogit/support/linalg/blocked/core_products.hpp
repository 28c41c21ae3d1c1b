// Products with the dense core. They see only the part of each sparse column that lies in the core's rows.
#pragma once

#include <span>

#include "bayeslogit/support/linalg/blocked/pattern.hpp"
#include "bayeslogit/support/linalg/feature_block.hpp"

namespace bayeslogit {

// The lower triangle of core += scale·Σ c·cᵀ, over the columns c of `values`.
void add_core_outer_products(const BlockedPattern& pattern, const Vector& values, double scale, Matrix& core);

// For each column c of `values`, core·c at the rows of c. The entries above the core are 0.
Vector multiply_by_core(const BlockedPattern& pattern, const Vector& values, const Matrix& core);

// The dense features of a block, with a column for each row. Valid until the thread's next call.
const Matrix& dense_features_by_row(const FeatureBlock& block);

}  // namespace bayeslogit
