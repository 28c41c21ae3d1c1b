#include "bayeslogit/analysis/predict/skewed_levels.hpp"

namespace bayeslogit {

SkewedLevels::SkewedLevels(const GroupPosterior& posterior, const LinearMap& extension, Index first_effect)
    : posterior_(posterior),
      finest_(posterior.ranges[posterior.finest_term()]),
      first_effect_(first_effect),
      of_rest_(extension.rows(), extension.cols()) {
  const LinearMap offsets = posterior.table_offsets();
  of_rest_.reserve(extension.nonZeros() + offsets.nonZeros());
  Index next = 0;  // of the offsets' rows
  for (Index i = 0; i < extension.rows(); ++i) {
    const bool has_table =
        next < offsets.rows() &&
        i == first_effect + finest_.first_of(posterior.tables.levels[next / finest_.effects]) + next % finest_.effects;
    of_rest_.startVec(i);
    for (LinearMap::InnerIterator entry(has_table ? offsets : extension, has_table ? next++ : i); entry; ++entry)
      of_rest_.insertBack(i, entry.col()) = has_table ? -entry.value() : entry.value();
  }
  of_rest_.finalize();
}

// An unseen level has the first level's place, and features of 0.
std::optional<SkewedShift> SkewedLevels::shift(const FeatureBlock& block, std::size_t row) const {
  const auto own = std::ranges::find_if(block.coded, [&](const CodedFeature& feature) {
    return feature.index[row] >= first_effect_ && feature.index[row] < first_effect_ + finest_.size();
  });
  const std::optional<Index> k = posterior_.table_of((own->index[row] - first_effect_) / finest_.effects);
  if (!k) return std::nullopt;
  Vector z(finest_.effects);
  for (Index e = 0; e < z.size(); ++e) z[e] = own[e].value[row];
  return z.isZero(0) ? std::nullopt : std::optional(SkewedShift(posterior_.table(*k), z));
}

}  // namespace bayeslogit
