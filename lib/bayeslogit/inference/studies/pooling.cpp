#include "bayeslogit/inference/studies/pooling.hpp"

#include <algorithm>

#include "bayeslogit/inference/multilevel/group_posterior.hpp"
#include "bayeslogit/inference/studies/whitened.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/hash.hpp"

namespace bayeslogit {

// Rubin's rules for the levels and sds of group terms, whose covariance is too large to hold whole.
//
// The factor L of the first posterior is kept, with its pattern. Each of its columns says how one weight varies given
// the later ones, so scaling a column adds that weight's share of B. The fixed effects come last, and get all of
// theirs. The sds are a mixture of the posteriors' draws.
class GroupPool {
 public:
  // The draws of the weights, the tables of skewed levels and the summary of the rows hold for one table only.
  explicit GroupPool(const GroupPosterior& first) : mixed_(first), squares_(Vector::Zero(first.mean.size())) {
    mixed_.draws.resize(first.mean.size(), 0);
    mixed_.spreads_of_draws.resize(first.spreads.rows(), 0);
    mixed_.tables = {};
    mixed_.summary = {};
  }

  void add(const GroupPosterior& posterior) {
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

  // `between` is (1 + 1/m) B of the fixed effects.
  GroupPosterior pooled(const Matrix& between, const Context& context) const {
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
    pooled.covariance = std::make_shared<BlockedCovariance>(std::make_shared<BlockedPattern>(pattern),
                                                            std::move(values), Cholesky(std::move(core)));
    pooled.choose_new_level_spreads();
    return pooled;
  }

 private:
  GroupPosterior mixed_;
  std::uint64_t count_ = 1;
  Vector squares_;  // of the means about their mean, in the coordinates that L whitens
};

Pooling::Loss Pooling::loss(double within_sd, double total_sd) const {
  const double share = std::max(1 - std::pow(within_sd / total_sd, 2), 0.0);  // of T that is due to B
  double inverse = share * share / static_cast<double>(count - 1);
  const double missing = share + (1 - share) * 2 * inverse / (1 + 3 * inverse);
  if (std::isfinite(complete_degrees))
    inverse += (complete_degrees + 3) / ((complete_degrees + 1) * complete_degrees * (1 - share));
  return {inverse > 1e-9 ? 1 / inverse : HUGE_VAL, missing};
}

void Pool::add(const Posterior& posterior, const Context& context) {
  const Gaussian& own = posterior.gaussian;
  if (count_++ == 0) {
    first_ = posterior;
    first_.gaussian.covariance = dense_covariance(own.covariance->dense());  // so that it whitens by its triangle
    mean_ = Vector::Zero(own.size());
    within_ = between_ = Matrix::Zero(own.size(), own.size());
    if (posterior.groups) groups_ = std::make_shared<GroupPool>(*posterior.groups);
  } else if (groups_) {
    groups_->add(*posterior.groups);
  }
  const Covariance& frame = *first_.gaussian.covariance;
  const Matrix root = own.covariance->whiten_each_gradient(frame.dense().lower(), context);
  add_product(within_, 1, root.transpose(), root);
  // Welford's update.
  const auto count = static_cast<double>(count_);
  const Vector step = frame.whiten(own.mean - first_.gaussian.mean) - mean_;
  mean_ += step / count;
  add_product(between_, 1 - 1 / count, Matrix(step), Matrix(step.transpose()));
}

Posterior Pool::pooled(const Context& context) const {
  const auto count = static_cast<double>(count_);
  const Covariance& frame = *first_.gaussian.covariance;
  const Matrix within = within_ / count;
  const Matrix between = (1 + 1 / count) / (count - 1) * between_;
  auto pooling = std::make_shared<Pooling>();
  *pooling = {count_, from_whitened(frame.dense(), within, context), first_.degrees_of_freedom};
  Posterior posterior;
  posterior.gaussian.mean = first_.gaussian.mean + frame.colour(mean_);
  posterior.gaussian.covariance = from_whitened(frame.dense(), within + between, context);
  if (!pooling->within || !posterior.gaussian.covariance)
    fail(Fault::fit, "the fits of the completed tables are too far apart to pool. Check that they hold the same rows.");

  const LinearMap each = identity_map(mean_.size());
  const Vector ratios =
      pooling->within->sds(each, context).cwiseQuotient(posterior.gaussian.covariance->sds(each, context));
  posterior.degrees_of_freedom = pooling->loss(ratios.minCoeff(), 1).degrees_of_freedom;
  posterior.pooling = std::move(pooling);
  if (groups_) {
    const Matrix coloured = frame.colour_each(frame.colour_each(between, context).transpose(), context);
    posterior.groups = std::make_shared<GroupPosterior>(groups_->pooled(coloured, context));
  }
  return posterior;
}

}  // namespace bayeslogit
