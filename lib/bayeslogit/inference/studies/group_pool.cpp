#include "bayeslogit/inference/studies/group_pool.hpp"

#include "bayeslogit/support/base/hash.hpp"

namespace bayeslogit {

// The draws of the weights, the tables of skewed levels and the summary of the rows hold for one completed table only.
GroupPool::GroupPool(const GroupPosterior& first) : mixed_(first), squares_(Vector::Zero(first.mean.size())) {
  mixed_.draws.resize(first.mean.size(), 0);
  mixed_.spreads_of_draws.resize(first.spreads.rows(), 0);
  mixed_.tables = {};
  mixed_.summary = {};
}

void GroupPool::add(const GroupPosterior& posterior) {
  const auto count = static_cast<double>(++count_);
  const Vector step = posterior.mean - mixed_.mean;
  mixed_.mean += step / count;
  squares_ += (1 - 1 / count) * mixed_.covariance->whiten(step).cwiseAbs2();
  for (std::size_t t = 0; t < mixed_.covariances.size(); ++t)
    mixed_.covariances[t] += (posterior.covariances[t] - mixed_.covariances[t]) / count;
  for (Index s = 0; s < mixed_.spreads.cols(); ++s) {
    if (mix(mix(count_, s), 1) % count_ == 0)
      mixed_.spreads.col(s) = posterior.spreads.col(s % posterior.spreads.cols());
  }
}

GroupPosterior GroupPool::pooled(const Matrix& between, const Context& context) const {
  const auto count = static_cast<double>(count_);
  const Eigen::ArrayXd factors = (1 + (1 + 1 / count) / (count - 1) * squares_.array()).rsqrt();
  const BlockedCovariance& first = *mixed_.covariance;
  const BlockedPattern& pattern = first.pattern();
  Vector values = first.values();
  for (Index c = 0; c < pattern.core_start(); ++c)
    values.segment(pattern.starts[c], pattern.starts[c + 1] - pattern.starts[c]) *= factors[c];
  Matrix core = first.core().lower() * factors.tail(pattern.core_size()).matrix().asDiagonal();
  const Index fixed = between.rows();
  const Matrix within = dense_covariance(first.marginal_of_last(fixed))->matrix(context);
  core.bottomRightCorner(fixed, fixed) = gaussian_with({}, within + between, context).covariance->dense().lower();

  GroupPosterior pooled = mixed_;
  pooled.covariance = std::make_shared<BlockedCovariance>(std::make_shared<BlockedPattern>(pattern), std::move(values),
                                                          Cholesky(std::move(core)));
  pooled.choose_new_level_spreads();
  return pooled;
}

}  // namespace bayeslogit
