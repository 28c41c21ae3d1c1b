#include "bayeslogit/analysis/predict/block_scorer.hpp"

#include <bitset>

#include "bayeslogit/analysis/predict/gap_scorer.hpp"

namespace bayeslogit {

BlockScorer::BlockScorer(const ScoringModel& shared, Predictive method, std::optional<double> level)
    : shared_(shared), method_(method), level_(level) {}

void BlockScorer::begin(const TableBlock& block, std::span<const Binding> bindings) {
  block_ = block;
  bindings_ = bindings;
  if (shared_.groups) shared_.groups->encoder().encode(block, bindings, groups_);
}

void BlockScorer::add_unseen_levels(RowNoise& noise) {
  const std::vector<InputColumn>& columns = shared_.model.encoding.columns;
  std::bitset<block_rows> has_unseen;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (!columns[c].is_categorical() || columns[c].is_auxiliary || (shared_.for_population && columns[c].is_grouping))
      continue;
    const Binding& binding = bindings_[c];
    const std::int32_t* const codes = block_.codes(binding.position);
    for (std::size_t n = 0; n < block_.rows; ++n) {
      if (binding.level(codes[n]) == std::ssize(columns[c].levels)) has_unseen.set(n);
    }
  }
  for (std::size_t n = 0, rows = has_unseen.any() ? block_.rows : 0; n < rows; ++n) {
    if (!has_unseen[n] || std::isnan(offset_[n])) continue;
    const NewLevels::Noise unseen = shared_.new_levels.noise(block_, bindings_, n);
    offset_[n] += shared_.model.prior.is_flat() ? NAN : unseen.mean;
    noise.variance[n] = unseen.variance;
    noise.scaled_variance[n] = unseen.scaled_variance;
  }
}

void BlockScorer::score(const RowValues& offset, std::size_t rows_so_far) {
  shared_.encoder.encode(block_, bindings_, scratch_);
  RowBlock& block = scratch_.block;
  offset_ = offset;
  RowNoise noise;
  add_unseen_levels(noise);
  if (shared_.groups) shared_.groups->join(groups_, block, noise);
  block.offset = offset_.data();
  if (shared_.predictor) shared_.predictor->predict(block, noise, method_, level_, predictions_, rows_so_far);
}

void BlockScorer::average_over_gaps(const RowGaps& gaps, const RowValues& offset, const JointDraws* draws,
                                    Matrix* drawn) {
  for (const auto& [row, columns] : gaps) {
    if (std::isnan(offset[row])) continue;
    if (!gap_scorer_) gap_scorer_ = std::make_shared<GapScorer>(shared_, method_, level_);
    gap_scorer_->complete(block_, bindings_, row, columns, offset[row]);
    gap_scorer_->average(static_cast<Index>(row), predictions_);
    if (draws) gap_scorer_->draw(*draws, drawn->col(static_cast<Index>(row)));
  }
}

}  // namespace bayeslogit
