#include "bayeslogit/analysis/predict/group_scoring.hpp"

#include "bayeslogit/support/linalg/products.hpp"

namespace bayeslogit {

GroupScoring::GroupScoring(const Model& model, const LinearMap& fixed, const Shape& shape, bool population)
    : posterior_(*model.posterior.groups),
      encoder_(model.encoding, population),
      first_effect_(shape.coded_size),
      joint_{{posterior_.mean, posterior_.covariance}, posterior_.draws},
      has_thresholds_(model.response.has_classes()) {
  const Index effects = posterior_.group_size();
  std::vector<Eigen::Triplet<double, Index>> entries;
  entries.reserve(effects + fixed.nonZeros());
  for (Index i = 0; i < effects; ++i) entries.emplace_back(first_effect_ + i, i, 1);
  for (Index i = 0; i < fixed.rows(); ++i) {
    for (LinearMap::InnerIterator entry(fixed, i); entry; ++entry)
      entries.emplace_back(i < first_effect_ ? i : i + effects, effects + entry.col(), entry.value());
  }
  extension_.resize(effects + fixed.rows(), posterior_.mean.size());
  extension_.setFromTriplets(entries.begin(), entries.end());
  if (posterior_.tables.count() > 0 && !population) skewed_.emplace(posterior_, extension_, first_effect_);
  if (!joint_.has_draws())
    spread_root_ = (skewed_ ? skewed_->of_rest() : extension_) * posterior_.root_of_spread_uncertainty();
}

void GroupScoring::join(GroupBlock& groups, FeatureBlock& block, RowValues& noise) const {
  groups.append_features(posterior_.ranges, first_effect_, block);
  block.first_dense += posterior_.group_size();
  groups.add_unseen_variances(posterior_.covariances, noise);
  for (Index j = 0; j < spread_root_.cols() && !has_thresholds_; ++j) {
    RowValues change;
    multiply(block, spread_root_.col(j).data(), change);
    for (std::size_t n = 0; n < block.rows; ++n) noise[n] += change[n] * change[n];
  }
}

}  // namespace bayeslogit
