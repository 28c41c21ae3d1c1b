// The three products of a block's design matrix Φ from which all inference is built.
#pragma once

#include "bayeslogit/math/matrix.hpp"
#include "bayeslogit/rows/row_block.hpp"

namespace bayeslogit {

// out = Φw
void multiply(const RowBlock& block, const double* w, RowValues& out);

// out = Φw + offset
void log_odds(const RowBlock& block, const double* w, RowValues& out);

// sum += Φᵀv
void add_transposed(const RowBlock& block, const RowValues& v, double* sum);

// The lower triangle of sum += Φᵀ·diag(weights)·Φ
void add_outer_products(const RowBlock& block, const RowValues& weights, Matrix& sum);

// Pairs of many features with few levels each, such as yes/no columns, cost more than a dense product would.
bool is_cheaper_dense(const Shape& shape);
// The coded part of Φ, padded. Valid until the thread's next call.
const Matrix& dense_coded_part(const RowBlock& block);

// Φ itself, written out.
Matrix design_matrix(const RowBlock& block, const Shape& shape);

// Rough processor cycles a row, by which work is divided and routes are chosen.
double gradient_cost(const Shape& shape);
double hessian_cost(const Shape& shape);

}  // namespace bayeslogit
