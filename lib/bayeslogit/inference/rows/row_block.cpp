#include "bayeslogit/inference/rows/row_block.hpp"

#include <algorithm>
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {

void linear_predictors(const RowBlock& block, const double* w, RowValues& out) {
  multiply(block, w, out);
  for (std::size_t n = 0; block.offset && n < block.rows; ++n) out[n] += block.offset[n];
}

void drawn_predictor(const RowBlock& block, std::size_t row, const double* draws, std::size_t step, std::size_t count,
                     double* out) {
  thread_local std::vector<kernels::Column> columns;
  thread_local std::vector<double> features;
  columns.clear();
  features.clear();
  const auto add = [&](std::size_t weight, double feature) {
    columns.push_back({draws + weight * step});
    features.push_back(feature);
  };
  for (const CodedFeature& coded : block.coded) add(coded.index[row], coded.value[row]);
  for (std::size_t j = 0; j < block.dense.size(); ++j)
    add(block.first_dense + j, block.dense[j].values[row] - block.dense[j].centre);
  std::fill_n(out, count, block.offset ? block.offset[row] : 0);
  kernels::add_linear(columns, features.data(), count, out);
}

}  // namespace bayeslogit
