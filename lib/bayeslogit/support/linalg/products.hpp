// The three products of a block's design matrix Φ from which all inference is built.
#pragma once

#include "bayeslogit/support/linalg/feature_block.hpp"
#include "bayeslogit/support/math/matrix.hpp"

namespace bayeslogit {

// out = Φw
void multiply(const FeatureBlock& block, const double* w, RowValues& out);

// sum += Φᵀv
void add_transposed(const FeatureBlock& block, const RowValues& v, double* sum);

// The lower triangle of sum += Φᵀ·diag(weights)·Φ
void add_outer_products(const FeatureBlock& block, const RowValues& weights, Matrix& sum);

// Pairs of many features with few levels each, such as yes/no columns, cost more than a dense product would.
bool is_cheaper_dense(const Shape& shape);
// The coded part of Φ, padded. Valid until the thread's next call.
const Matrix& dense_coded_part(const FeatureBlock& block);

// Φ itself, as a dense matrix.
Matrix design_matrix(const FeatureBlock& block);

// Rough processor cycles a row, by which work is divided and routes are chosen.
double gradient_cost(const Shape& shape);
double hessian_cost(const Shape& shape);

}  // namespace bayeslogit
