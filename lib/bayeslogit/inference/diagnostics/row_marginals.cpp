#include "bayeslogit/inference/diagnostics/row_marginals.hpp"

#include <algorithm>

#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

struct LargestVariance {
  double value = 0;
  void operator+=(const LargestVariance& other) { value = std::max(value, other.value); }
};

}  // namespace

RowMarginals::RowMarginals(const RowSource& rows, const Gaussian& gaussian, const Context& context)
    : store_(rows.budget()), handles_(rows.block_count()) {
  const std::unique_ptr<RowVariances> variances = gaussian.covariance->row_variances(rows.shape(), context);
  const auto add = [&](LargestVariance& largest, const RowBlock& block, std::size_t index) {
    if (block.rows == 0) return;
    Marginals marginals;
    linear_predictors(block, gaussian.mean.data(), marginals.mean);
    (*variances)(block, marginals.variance);
    for (std::size_t n = 0; n < block.rows; ++n) largest += {block.trials[n] > 0 ? marginals.variance[n] : 0};

    const std::size_t count = padded(block.rows);
    thread_local std::vector<double> scratch;
    handles_[index] = store_.allocate(2 * count);
    double* stored = BlockStore::prepare(handles_[index], scratch);
    std::copy_n(marginals.mean.begin(), count, stored);
    std::copy_n(marginals.variance.begin(), count, stored + count);
    store_.save(handles_[index], stored);
  };
  largest_variance_ = fold(rows, context, 2 * hessian_cost(rows.shape()), LargestVariance{}, add).value;
}

Marginals RowMarginals::of_block(std::size_t index) const {
  Marginals marginals;
  const std::size_t count = handles_[index].size / 2;
  if (count == 0) return marginals;
  thread_local std::vector<double> scratch;
  const double* stored = store_.load(handles_[index], scratch);
  std::copy_n(stored, count, marginals.mean.begin());
  std::copy_n(stored + count, count, marginals.variance.begin());
  return marginals;
}

}  // namespace bayeslogit
