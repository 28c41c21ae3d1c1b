#include "bayeslogit/diagnostics/checks.hpp"

#include "bayeslogit/diagnostics/leave_one_out.hpp"
#include "bayeslogit/linalg/products.hpp"
#include "bayeslogit/linalg/row_variances.hpp"
#include "bayeslogit/rows/fold.hpp"

namespace bayeslogit {
namespace {

struct Sums {
  Vector skew;
  ScoreSums sheet;

  auto parts() { return std::tie(skew, sheet); }
  void operator+=(const Sums& other) {
    skew += other.skew;
    sheet += other.sheet;
  }
};

void add_skew(const RowBlock& block, const Marginals& marginals, Vector& sum) {
  RowValues y;
  RowValues complement;
  kernels::sigmoids(marginals.mean.data(), block.rows, y.data(), complement.data());
  RowValues terms;
  for (std::size_t n = 0; n < padded(block.rows); ++n) {
    terms[n] = block.trials[n] * y[n] * complement[n] * (complement[n] - y[n]) * marginals.variance[n];
  }
  add_transposed(block, terms, sum.data());
}

}  // namespace

Checks run_checks(const RowSource& rows, const Gaussian& gaussian, const Matrix& inverse_lower,
                  const CavityRule& cavities, const Context& context, ScoreSums::Keep keep) {
  const LogOddsVariance variance(inverse_lower, rows.shape(), context);
  const auto add = [&](Sums& sums, const RowBlock& block, std::size_t index) {
    Marginals marginals;
    log_odds(block, gaussian.mean.data(), marginals.mean);
    variance(block, marginals.variance);
    add_skew(block, marginals, sums.skew);
    Cavities left_out;
    cavities(block, index, marginals, left_out);
    score_left_out(block, left_out, sums.sheet);
  };
  Sums sums =
      fold(rows, context, 2 * hessian_cost(rows.shape()), Sums{Vector::Zero(gaussian.size()), ScoreSums(keep)}, add);
  return {gaussian.precision.solve(sums.skew) / -2, std::move(sums.sheet)};
}

}  // namespace bayeslogit
