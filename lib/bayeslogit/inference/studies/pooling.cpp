#include "bayeslogit/inference/studies/pooling.hpp"

#include <algorithm>

#include "bayeslogit/inference/studies/group_pool.hpp"
#include "bayeslogit/inference/studies/whitened.hpp"
#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit {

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
