#include "bayeslogit/diagnostics/leave_one_out.hpp"

#include <algorithm>

#include "bayeslogit/math/logistic.hpp"

namespace bayeslogit {
namespace {

// Up to a block of forecasts, gathered so that they are computed together.
class Pending {
 public:
  explicit Pending(ScoreSums& sheet) : sheet_(sheet) {}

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
    expected_sigmoids(marginals_.mean.data(), marginals_.variance.data(), count_, p.data(), complement.data());
    RowValues log_p;
    RowValues log_complement;
    kernels::logarithms(p.data(), count_, log_p.data());
    kernels::logarithms(complement.data(), count_, log_complement.data());
    for (std::size_t n = 0; n < count_; ++n) {
      if (p[n] * complement[n] < 1e-290) {
        log_p[n] = logistic_normal(marginals_.mean[n], marginals_.variance[n]).log_mass;
        log_complement[n] = logistic_normal(-marginals_.mean[n], marginals_.variance[n]).log_mass;
      }
      sheet_.add({log_p[n], log_complement[n], (events_[n] ? complement : p)[n], weights_[n], events_[n]});
    }
    count_ = 0;
  }

 private:
  ScoreSums& sheet_;
  Marginals marginals_;
  RowValues weights_;
  std::array<bool, block_rows> events_;
  std::size_t count_ = 0;
};

}  // namespace

void laplace_cavities(const RowBlock& block, std::size_t /*index*/, const Marginals& whole, Cavities& out) {
  RowValues y;
  RowValues complement;
  kernels::sigmoids(whole.mean.data(), block.rows, y.data(), complement.data());
  for (std::size_t n = 0; n < padded(block.rows); ++n) {
    const double removed = std::min(block.trials[n], 1.0);
    // Under a flat prior one row may be all that fixes a weight, and then nothing is left.
    const double kept = std::max(1 - removed * y[n] * complement[n] * whole.variance[n], 1e-12);
    const double variance = whole.variance[n] / kept;
    out.without_event.variance[n] = out.without_non_event.variance[n] = variance;
    out.without_event.mean[n] = whole.mean[n] - variance * removed * complement[n];
    out.without_non_event.mean[n] = whole.mean[n] + variance * removed * y[n];
  }
}

void score_left_out(const RowBlock& block, const Cavities& cavities, ScoreSums& sheet) {
  Pending pending(sheet);
  for (std::size_t n = 0; n < block.rows; ++n) pending.add(cavities.without_event, n, block.events[n], true);
  for (std::size_t n = 0; n < block.rows; ++n) {
    pending.add(cavities.without_non_event, n, block.trials[n] - block.events[n], false);
  }
  pending.flush();
}

}  // namespace bayeslogit
