#include "bayeslogit/rows/row_block.hpp"

#include "bayeslogit/linalg/products.hpp"

namespace bayeslogit {

void linear_predictors(const RowBlock& block, const double* w, RowValues& out) {
  multiply(block, w, out);
  for (std::size_t n = 0; block.offset && n < block.rows; ++n) out[n] += block.offset[n];
}

}  // namespace bayeslogit
