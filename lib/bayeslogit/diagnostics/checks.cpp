#include "bayeslogit/diagnostics/checks.hpp"

#include "bayeslogit/diagnostics/leave_one_out.hpp"
#include "bayeslogit/linalg/products.hpp"
#include "bayeslogit/rows/fold.hpp"

namespace bayeslogit {
namespace {

struct Sums {
  Vector skew;
  ScoreSums left_out;

  auto parts() { return std::tie(skew, left_out); }
  void operator+=(const Sums& other) {
    skew += other.skew;
    left_out += other.left_out;
  }
};

void add_skew(const RowBlock& block, const Marginals& marginals, const TrialDerivatives& event,
              const TrialDerivatives& non_event, Vector& sum) {
  RowValues terms;
  for (std::size_t n = 0; n < padded(block.rows); ++n) {
    terms[n] = (block.events[n] * event.third[n] + (block.trials[n] - block.events[n]) * non_event.third[n]) *
               marginals.variance[n];
  }
  add_transposed(block, terms, sum.data());
}

}  // namespace

Checks run_checks(const Problem& problem, const Gaussian& gaussian, const Context& context, ScoreSums::Keep keep,
                  const CavityRule& cavities) {
  const RowSource& rows = problem.rows;
  const BinomialLikelihood& likelihood = *problem.likelihood.binomial();
  const std::unique_ptr<RowVariances> variances = gaussian.covariance->row_variances(rows.shape(), context);
  const auto add = [&](Sums& sums, const RowBlock& block, std::size_t index) {
    Marginals marginals;
    linear_predictors(block, gaussian.mean.data(), marginals.mean);
    (*variances)(block, marginals.variance);
    TrialDerivatives event;
    TrialDerivatives non_event;
    likelihood.trial_derivatives(marginals.mean.data(), block.rows, event, non_event);
    add_skew(block, marginals, event, non_event, sums.skew);
    Cavities without;
    if (cavities) {
      cavities(block, index, marginals, without);
    } else {
      laplace_cavities(block, marginals, event, non_event, without);
    }
    score_left_out(likelihood, block, without, sums.left_out);
  };
  Sums sums =
      fold(rows, context, 2 * hessian_cost(rows.shape()), Sums{Vector::Zero(gaussian.size()), ScoreSums(keep)}, add);
  return {gaussian.covariance->solve(sums.skew) / -2, std::move(sums.left_out)};
}

}  // namespace bayeslogit
