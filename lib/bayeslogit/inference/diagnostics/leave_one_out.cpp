#include "bayeslogit/inference/diagnostics/leave_one_out.hpp"

#include <algorithm>

#include "bayeslogit/inference/diagnostics/expansion.hpp"
#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {
namespace {

// Up to a block of predictions, gathered so that they are computed together.
class Pending {
 public:
  Pending(const Tilting& likelihood, ScoreSums& score_sums) : likelihood_(likelihood), score_sums_(score_sums) {}

  // Does not branch on the weight, which would be a guess at each outcome.
  void add(const Marginals& cavity, std::size_t row, double weight, bool event) {
    marginals_.mean[count_] = cavity.mean[row];
    marginals_.variance[count_] = cavity.variance[row];
    weights_[count_] = weight;
    events_[count_] = event;
    count_ += weight > 0 ? 1 : 0;
    if (count_ == block_rows) flush();
  }

  void flush() {
    std::fill(marginals_.mean.begin() + count_, marginals_.mean.begin() + padded(count_), 0.0);
    RowValues p;
    RowValues complement;
    likelihood_.expected_probabilities(marginals_.mean.data(), marginals_.variance.data(), count_, p.data(),
                                       complement.data());
    RowValues log_p;
    RowValues log_complement;
    kernels::logarithms(p.data(), count_, log_p.data());
    kernels::logarithms(complement.data(), count_, log_complement.data());
    for (std::size_t n = 0; n < count_; ++n) {
      if (p[n] * complement[n] < 1e-290) {
        log_p[n] = likelihood_.log_expected_probability(true, marginals_.mean[n], marginals_.variance[n]);
        log_complement[n] = likelihood_.log_expected_probability(false, marginals_.mean[n], marginals_.variance[n]);
      }
      score_sums_.add({log_p[n], log_complement[n], (events_[n] ? complement : p)[n], weights_[n], events_[n]});
    }
    count_ = 0;
  }

 private:
  const Tilting& likelihood_;
  ScoreSums& score_sums_;
  Marginals marginals_;
  RowValues weights_;
  std::array<bool, block_rows> events_;
  std::size_t count_ = 0;
};

// `shift` is empty for Laplace's own mean.
CavityRule cavities_about_mode(const Tilting& likelihood, Vector shift, double widening) {
  return [&likelihood, shift = std::move(shift), widening](const RowBlock& block, std::size_t, const Marginals& whole,
                                                           Cavities& out) {
    TrialDerivatives event;
    TrialDerivatives non_event;
    likelihood.trial_derivatives(whole.mean.data(), block.rows, event, non_event);
    RowValues moved;
    if (shift.size() > 0) multiply(block, shift.data(), moved);
    const auto remove = [&](const TrialDerivatives& trial, Marginals& cavity) {
      for (std::size_t n = 0; n < padded(block.rows); ++n) {
        const double removed = std::min(block.trials[n], 1.0);
        // Under a flat prior one row may be all that fixes a weight, and then nothing is left.
        const double kept = std::max(1 - removed * trial.weight[n] * whole.variance[n], 1e-12);
        cavity.variance[n] = widening * whole.variance[n] / kept;
        cavity.mean[n] = whole.mean[n] - cavity.variance[n] * removed * trial.score[n];
      }
      for (std::size_t n = 0; shift.size() > 0 && n < block.rows; ++n)
        cavity.mean[n] +=
            moved[n] + std::min(block.trials[n], 1.0) * trial.third[n] * std::pow(whole.variance[n], 2) / 2;
    };
    remove(event, out.without_event);
    remove(non_event, out.without_non_event);
  };
}

}  // namespace

CavityRule laplace_cavities(const Tilting& likelihood) { return cavities_about_mode(likelihood, {}, 1); }

CavityRule corrected_cavities(const Tilting& likelihood, Vector mean_shift, double log_evidence_gain) {
  const double sd = sd_factor(4 * log_evidence_gain / static_cast<double>(mean_shift.size()));
  return cavities_about_mode(likelihood, std::move(mean_shift), sd * sd);
}

ScoreSums left_out_from_cavities(const RowSource& rows, const Tilting& likelihood, const RowMarginals& marginals,
                                 const CavityRule& cavities, const Context& context, ScoreSums::Keep keep) {
  const auto rule = [&](const RowBlock& block, std::size_t index, Cavities& out) {
    cavities(block, index, marginals.of_block(index), out);
  };
  return score_left_out(rows, likelihood, rule, context, keep);
}

ScoreSums score_left_out(const RowSource& rows, const Tilting& likelihood, const LeftOutRule& rule,
                         const Context& context, ScoreSums::Keep keep) {
  const auto add = [&](ScoreSums& score_sums, const RowBlock& block, std::size_t index) {
    Cavities without{};
    rule(block, index, without);
    Pending pending(likelihood, score_sums);
    for (std::size_t n = 0; n < block.rows; ++n) pending.add(without.without_event, n, block.events[n], true);
    for (std::size_t n = 0; n < block.rows; ++n)
      pending.add(without.without_non_event, n, block.trials[n] - block.events[n], false);
    pending.flush();
  };
  constexpr double cycles_per_row = 200;
  return fold(rows, context, cycles_per_row, ScoreSums(keep), add);
}

}  // namespace bayeslogit
