#include <algorithm>

#include "bayeslogit/inference/diagnostics/outcomes_left_out.hpp"
#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

constexpr double least_drawn_probability = 1e-150;

// The mean of each column of p over the draws in its rows, once `removed` of an outcome in column `own` is left out.
Vector mean_without(const Matrix& p, Index own, double removed) {
  Eigen::ArrayXd ratios = p.col(own).array().inverse();
  if (removed < 1) ratios = ratios.pow(removed);
  ratios = ratios.min(ratios.sum() / std::sqrt(static_cast<double>(ratios.size())));
  return p.transpose().lazyProduct(ratios.matrix()) / ratios.sum();
}

void score_rows(const ClassLikelihood& likelihood, const RowBlock& block, const Matrix& draws_by_row, ScoreSums& sums) {
  Matrix eta;
  Matrix at_draws;
  for (std::size_t n = 0; n < block.rows; ++n) {
    likelihood.drawn_predictors(block, n, draws_by_row, eta);
    likelihood.probabilities(eta, at_draws);
    at_draws = at_draws.cwiseMax(least_drawn_probability);
    for (Index c = at_draws.cols(); c-- > 0;) {
      const double count = count_in_class(block, n, c);
      if (!(count > 0)) continue;
      const Vector p = mean_without(at_draws, c, block.trials[n]);
      if (block.classes) {
        sums.add_outcome(std::log(p[c]), squared_miss(p.transpose(), c), count, block.events[n] > 0);
      } else {
        sums.add({std::log(p[1]), std::log(p[0]), p[1 - c], count, c == 1});
      }
    }
  }
}

void score_units(const Likelihood& likelihood, const RowBlock& block, const Matrix& draws, ScoreSums& sums) {
  Matrix log_p;
  for (Index s = 0; s < draws.cols(); ++s) {
    const UnitTerms terms = likelihood.pointwise(block, draws.col(s), UnitTerms::Upto::log_p);
    log_p.resize(draws.cols(), terms.log_p.size());
    log_p.row(s) = terms.log_p;
  }
  for (Index unit = 0; unit < log_p.cols(); ++unit) {
    const double greatest = log_p.col(unit).maxCoeff();
    const Matrix relative = (log_p.col(unit).array() - greatest).exp().max(least_drawn_probability);
    sums.add_outcome(greatest + std::log(mean_without(relative, 0, 1)[0]), NAN, 1);
  }
}

}  // namespace

ScoreSums left_out_from_draws(const RowSource& rows, const Likelihood& likelihood, const Matrix& draws,
                              const Context& context, ScoreSums::Keep keep) {
  const Matrix draws_by_row = draws.transpose();
  const auto add = [&](ScoreSums& sums, const RowBlock& block, std::size_t) {
    if (const ClassLikelihood* classes = likelihood.by_row()) return score_rows(*classes, block, draws_by_row, sums);
    score_units(likelihood, block, draws, sums);
  };
  return fold(rows, context, 2 * gradient_cost(rows.shape()) * static_cast<double>(draws.cols()), ScoreSums(keep), add);
}

}  // namespace bayeslogit
