#include "bayeslogit/inference/diagnostics/pair_sample.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "bayeslogit/inference/rows/fold.hpp"
#include "bayeslogit/inference/rows/one_hot_rows.hpp"
#include "bayeslogit/support/base/hash.hpp"

namespace bayeslogit {
namespace {

constexpr Index score_bins = 1024;
constexpr std::size_t rows_for_edges = 8192;

double trials_of(const RowBlock& block, std::size_t row, std::size_t outcome) {
  return outcome == 0 ? block.events[row] : block.trials[row] - block.events[row];
}

struct OutcomeTotals {
  std::array<double, 2> trials{};
  std::array<std::size_t, 2> sides{};

  void operator+=(const OutcomeTotals& other) {
    for (const std::size_t outcome : {0, 1}) {
      trials[outcome] += other.trials[outcome];
      sides[outcome] += other.sides[outcome];
    }
  }
};

// The number of each block's first row among the rows of all ranks, and the totals.
struct Census {
  std::vector<std::size_t> first_rows;
  OutcomeTotals totals;

  Census(const RowSource& rows, const Context& context) : first_rows(rows.block_count() + 1) {
    const auto add = [&](OutcomeTotals& sums, const RowBlock& block, std::size_t index) {
      first_rows[index] = block.rows;
      for (const std::size_t outcome : {0, 1}) {
        for (std::size_t n = 0; n < block.rows; ++n) {
          sums.trials[outcome] += trials_of(block, n, outcome);
          sums.sides[outcome] += trials_of(block, n, outcome) > 0 ? 1 : 0;
        }
      }
    };
    const auto one_hot = rows.one_hot();  // whose blocks cost less to make
    totals = fold(one_hot ? *one_hot->rows : rows, context, 20, OutcomeTotals{}, add);
    const std::size_t before = rows.communicator().position(std::reduce(first_rows.begin(), first_rows.end())).before;
    std::exclusive_scan(first_rows.begin(), first_rows.end(), first_rows.begin(), before);
  }
};

// Quantiles of the fitted log-odds, so that the bins are fine however little those vary. Edge 0 is not used.
std::vector<double> bin_edges(const RowSource& rows, const RowMarginals& marginals, const Census& census) {
  const std::size_t stride = (rows.row_count() / rows_for_edges) | 1U;
  std::vector<double> values;
  for (std::size_t index = 0; index < rows.block_count(); ++index) {
    const std::size_t first = census.first_rows[index];
    std::size_t row = (first + stride - 1) / stride * stride;
    if (row >= census.first_rows[index + 1]) continue;
    const Marginals block = marginals.of_block(index);
    for (; row < census.first_rows[index + 1]; row += stride) values.push_back(block.mean[row - first]);
  }
  values = rows.communicator().concatenate(std::move(values));
  std::ranges::sort(values);
  std::vector<double> edges(score_bins);
  for (std::size_t i = 0; i < edges.size(); ++i) edges[i] = values[i * values.size() / edges.size()];
  return edges;
}

struct PairSums {
  std::array<std::vector<SampledSide>, 2> sides;
  std::array<std::vector<Eigen::Triplet<double, Index>>, 2> features;
  Matrix bins = Matrix::Zero(score_bins, 2);

  auto parts() { return std::tie(sides[0], sides[1], features[0], features[1], bins); }

  void operator+=(const PairSums& other) {
    for (const std::size_t outcome : {0, 1}) {
      const Index before = std::ssize(sides[outcome]);
      for (const auto& entry : other.features[outcome])
        features[outcome].emplace_back(before + entry.row(), entry.col(), entry.value());
      sides[outcome].insert(sides[outcome].end(), other.sides[outcome].begin(), other.sides[outcome].end());
    }
    bins += other.bins;
  }

  void keep(std::size_t outcome, const SampledSide& side, const RowBlock& block, std::size_t n) {
    const Index row = std::ssize(sides[outcome]);
    sides[outcome].push_back(side);
    for (const CodedFeature& feature : block.coded) {
      if (feature.value[n] != 0) features[outcome].emplace_back(row, feature.index[n], feature.value[n]);
    }
    Index column = block.first_dense;
    for (const kernels::Column& dense : block.dense)
      features[outcome].emplace_back(row, column++, dense.values[n] - dense.centre);
  }
};

// A binary search for each score, all in step and without a branch.
std::array<Index, block_rows> bins_of(const RowValues& scores, std::size_t count, const std::vector<double>& edges) {
  std::array<Index, block_rows> bins{};
  for (Index step = score_bins / 2; step > 0; step /= 2) {
    for (std::size_t i = 0; i < count; ++i) bins[i] += step * static_cast<Index>(edges[bins[i] + step] <= scores[i]);
  }
  return bins;
}

}  // namespace

std::array<OutcomeSample, 2> sample_for_pairs(const RowSource& rows, const RowMarginals& marginals,
                                              const CavityRule& cavities, const Context& context) {
  const Census census(rows, context);
  const OutcomeTotals& totals = census.totals;
  if (totals.sides[0] == 0 || totals.sides[1] == 0) return {};
  const std::vector<double> edges = bin_edges(rows, marginals, census);
  // A pair costs more as M grows, but it also differs less from the control score.
  const double wanted = std::clamp(0x1p18 / static_cast<double>(rows.shape().size()), 256.0, 1024.0);
  const double small_leverage = 50 / static_cast<double>(rows.row_count());

  const auto add = [&](PairSums& sums, const RowBlock& block, std::size_t index) {
    const Marginals whole = marginals.of_block(index);
    Cavities without;
    cavities(block, index, whole, without);
    for (const std::size_t outcome : {0, 1}) {
      const Marginals& cavity = outcome == 0 ? without.without_event : without.without_non_event;
      std::array<std::size_t, block_rows + 1> chosen;
      std::size_t count = 0;
      for (std::size_t n = 0; n < block.rows; ++n) {
        chosen[count] = n;
        count += trials_of(block, n, outcome) > 0 ? 1 : 0;
      }
      // The control is the leave-one-out log-odds. A row of small leverage may have many equals, with which it should
      // tie, so it keeps its fitted log-odds.
      RowValues scores;
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t n = chosen[i];
        const bool is_common =
            (cavity.variance[n] - whole.variance[n]) * block.trials[n] < small_leverage * cavity.variance[n];
        scores[i] = is_common ? whole.mean[n] : cavity.mean[n];
      }
      const std::array<Index, block_rows> bins = bins_of(scores, count, edges);
      const double rate =
          static_cast<double>(totals.sides[outcome]) <= wanted ? HUGE_VAL : wanted / totals.trials[outcome];
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t n = chosen[i];
        const double trials = trials_of(block, n, outcome);
        sums.bins(bins[i], static_cast<Index>(outcome)) += trials;
        const double chance = std::min(rate * trials, 1.0);
        if (static_cast<double>(mix(mix(0xA0C, census.first_rows[index] + n), outcome) >> 11) * 0x1p-53 >= chance)
          continue;
        const double h = std::max(whole.variance[n], 1e-300);
        const double v = std::max(cavity.variance[n], h);
        sums.keep(outcome,
                  {trials / chance, whole.mean[n], (1 - h / v) / h, (whole.mean[n] - cavity.mean[n]) / v, bins[i]},
                  block, n);
      }
    }
  };
  PairSums sums = fold(rows, context, 50, PairSums{}, add);

  std::array<OutcomeSample, 2> samples;
  for (const std::size_t outcome : {0, 1}) {
    samples[outcome] = {std::move(sums.sides[outcome]), std::move(sums.features[outcome]),
                        sums.bins.col(static_cast<Index>(outcome)), totals.sides[outcome]};
  }
  return samples;
}

}  // namespace bayeslogit
