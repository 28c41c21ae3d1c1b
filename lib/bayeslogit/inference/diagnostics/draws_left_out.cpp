#include <algorithm>

#include "bayeslogit/inference/diagnostics/leave_one_out.hpp"
#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

// Σ r and Σ r·P(what happened), over the draws, for one outcome of one row.
struct Reweighted {
  double weight = 0;
  double hit = 0;
  double miss = 0;
  double cap = std::numeric_limits<double>::infinity();

  void add(double p, double complement, double removed) {
    p = std::max(p, 1e-150);
    const double ratio = std::min(removed == 1 ? 1 / p : std::pow(p, -removed), cap);
    weight += ratio;
    hit += ratio * p;
    miss += ratio * std::max(complement, 1e-150);
  }
};

void score_block(const BinomialLikelihood& likelihood, const RowBlock& block, const Matrix& draws,
                 ScoreSums& score_sums) {
  std::vector<Reweighted> events(block.rows);
  std::vector<Reweighted> others(block.rows);
  const auto sweep = [&] {
    RowValues a;
    RowValues y;
    RowValues complement;
    for (Index s = 0; s < draws.cols(); ++s) {
      linear_predictors(block, draws.col(s).data(), a);
      likelihood.probabilities(a.data(), block.rows, y.data(), complement.data());
      for (std::size_t n = 0; n < block.rows; ++n) {
        events[n].add(y[n], complement[n], std::min(block.trials[n], 1.0));
        others[n].add(complement[n], y[n], std::min(block.trials[n], 1.0));
      }
    }
  };
  sweep();
  for (std::vector<Reweighted>* side : {&events, &others}) {
    for (Reweighted& sums : *side) sums = {.cap = sums.weight / std::sqrt(draws.cols())};
  }
  sweep();
  for (std::size_t n = 0; n < block.rows; ++n) {
    for (const bool event : {true, false}) {
      const Reweighted& sums = (event ? events : others)[n];
      const double count = event ? block.events[n] : block.trials[n] - block.events[n];
      const double log_hit = std::log(sums.hit / sums.weight);
      const double log_miss = std::log(sums.miss / sums.weight);
      if (count > 0)
        score_sums.add({event ? log_hit : log_miss, event ? log_miss : log_hit, std::exp(log_miss), count, event});
    }
  }
}

}  // namespace

ScoreSums left_out_from_draws(const RowSource& rows, const BinomialLikelihood& likelihood, const Matrix& draws,
                              const Context& context, ScoreSums::Keep keep) {
  const auto add = [&](ScoreSums& score_sums, const RowBlock& block, std::size_t) {
    score_block(likelihood, block, draws, score_sums);
  };
  return fold(rows, context, 2 * gradient_cost(rows.shape()) * draws.cols(), ScoreSums(keep), add);
}

}  // namespace bayeslogit
