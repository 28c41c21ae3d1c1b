#include "bayeslogit/analysis/predict/block_scorer.hpp"

#include <bitset>

namespace bayeslogit {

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
  if (shared_.predictor)
    shared_.predictor->predict(block, &noise, method_, level_.value_or(0.95), predictions_, rows_so_far);
  if (shared_.class_predictor) shared_.class_predictor->predict(block, noise, method_, level_, class_predictions_);
}

}  // namespace bayeslogit
