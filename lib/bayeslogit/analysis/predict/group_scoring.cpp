#include "bayeslogit/analysis/predict/group_scoring.hpp"

#include "bayeslogit/support/math/symmetric.hpp"

namespace bayeslogit {
namespace {

// The scores are given a mean of 0 and a unit covariance, so that a few components have the moments of all the draws.
SpreadComponents components_of(const GroupPosterior& posterior) {
  const bool has_draws = posterior.draws.cols() > 0;
  const Matrix& spreads = has_draws ? posterior.spreads_of_draws : posterior.new_level_spreads;
  std::vector<double> entries;
  for (Index k = 0; k < spreads.cols(); ++k) {
    for (const Matrix& covariance : covariances_of(spreads.col(k), posterior.covariances))
      entries.insert(entries.end(), covariance.data(), covariance.data() + covariance.size());
  }
  SpreadComponents components{
      Matrix::Map(entries.data(), std::ssize(entries) / spreads.cols(), spreads.cols()).transpose()};
  if (has_draws) return components;
  const Matrix scatter = covariance_of_columns(spreads);
  const double least = 1e-10 * scatter.trace();
  const Matrix centred = spreads.colwise() - spreads.rowwise().mean();
  components.scores =
      product(centred.transpose(),
              map_eigenvalues(scatter, [&](double value) { return value > least ? 1 / std::sqrt(value) : 0; }));
  return components;
}

Matrix products_of_new_levels(const GroupBlock& groups, Index entries) {
  Matrix products = Matrix::Zero(entries, static_cast<Index>(padded(groups.rows)));
  Index entry = 0;
  for (const auto& [level, values] : groups.terms) {
    for (const RowValues& first : values) {
      for (const RowValues& second : values) {
        for (Index n = 0; n < static_cast<Index>(groups.rows); ++n)
          products(entry, n) = level[n] == GroupBlock::unseen ? first[n] * second[n] : 0;
        ++entry;
      }
    }
  }
  return products;
}

}  // namespace

GroupScoring::GroupScoring(const Model& model, const LinearMap& fixed, const Shape& shape, bool population)
    : posterior_(*model.posterior.groups),
      encoder_(model.encoding, population),
      first_effect_(shape.coded_size),
      joint_{{posterior_.mean, posterior_.covariance}, posterior_.draws} {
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
  if (posterior_.new_level_spreads.cols() > 0) components_ = components_of(posterior_);
}

void GroupScoring::join(GroupBlock& groups, FeatureBlock& block, RowNoise& noise) const {
  groups.append_features(posterior_.ranges, first_effect_, block);
  block.first_dense += posterior_.group_size();
  const Vector& cumulants = posterior_.third_cumulants;
  if (cumulants.size() > 0) {
    noise.third_cumulants.assign(block.rows, 0);
    for (const auto& [index, value] : block.coded) {
      for (std::size_t n = 0; n < block.rows && index[n] >= first_effect_; ++n)
        noise.third_cumulants[n] += value[n] * value[n] * value[n] * cumulants[index[n] - first_effect_];
    }
  }
  if (components_) {
    noise.mixed = {&*components_, products_of_new_levels(groups, components_->covariances.cols())};
  } else {
    groups.add_unseen_variances(posterior_.covariances, noise.variance);
  }
}

}  // namespace bayeslogit
