#include "bayeslogit/inference/diagnostics/row_marginals.hpp"

#include <algorithm>

#include "bayeslogit/inference/laplace/quasi_newton.hpp"
#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

struct MarginalSums {
  double largest_variance = 0;
  Vector pull;  // −Σ l‴hφ

  auto parts() { return std::tie(largest_variance, pull); }
  void operator+=(const MarginalSums& other) {
    largest_variance = std::max(largest_variance, other.largest_variance);
    pull += other.pull;
  }
};

void add_pull(const Tilting& likelihood, const RowBlock& block, const Marginals& at, Vector& pull) {
  TrialDerivatives event;
  TrialDerivatives non_event;
  likelihood.trial_derivatives(at.mean.data(), block.rows, event, non_event);
  RowValues terms;
  for (std::size_t n = 0; n < padded(block.rows); ++n) {
    terms[n] =
        (block.events[n] * event.third[n] + (block.trials[n] - block.events[n]) * non_event.third[n]) * at.variance[n];
  }
  add_transposed(block, terms, pull.data());
}

}  // namespace

RowMarginals::RowMarginals(const RowSource& rows, const Gaussian& gaussian, const Context& context,
                           const Tilting* likelihood)
    : store_(rows.budget()), handles_(rows.block_count()) {
  const std::unique_ptr<RowVariances> variances = gaussian.covariance->row_variances(rows.shape(), context);
  // The checks need only four digits of a variance. Single precision keeps those, unless columns are nearly collinear.
  if (is_large(rows) && gaussian.covariance->least_scaled_eigenvalue() > 1e-5)
    variances->roughen(rows.largest_product(Vector::Ones(gaussian.size()).eval().data()));
  const auto add = [&](MarginalSums& sums, const RowBlock& block, std::size_t index) {
    if (block.rows == 0) return;
    Marginals marginals;
    linear_predictors(block, gaussian.mean.data(), marginals.mean);
    (*variances)(block, marginals.variance);
    double largest = sums.largest_variance;
    for (std::size_t n = 0; n < block.rows; ++n) {
      if (marginals.variance[n] > largest && block.trials[n] > 0) largest = marginals.variance[n];
    }
    sums.largest_variance = largest;
    if (likelihood) add_pull(*likelihood, block, marginals, sums.pull);

    const std::size_t count = padded(block.rows);
    thread_local std::vector<double> scratch;
    handles_[index] = store_.allocate(2 * count);
    double* stored = BlockStore::prepare(handles_[index], scratch);
    std::copy_n(marginals.mean.begin(), count, stored);
    std::copy_n(marginals.variance.begin(), count, stored + count);
    store_.save(handles_[index], stored);
  };
  const MarginalSums zero{0, Vector::Zero(likelihood ? gaussian.size() : 0)};
  const MarginalSums sums = fold(rows, context, 2 * hessian_cost(rows.shape()), zero, add);
  largest_variance_ = sums.largest_variance;
  if (likelihood) mean_shift_ = gaussian.covariance->solve(sums.pull) / -2;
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
