#include "bayeslogit/inference/multilevel/surrogate.hpp"

namespace bayeslogit {

Surrogate::Surrogate(std::vector<LevelRange> ranges, const Covariances& covariances, const Vector& mean,
                     const BlockedCovariance& covariance, double log_evidence)
    : ranges_(std::move(ranges)), precision_(covariance.precision()), linear_(precision_ * mean) {
  add_level_precisions(ranges_, covariances, -1, precision_);
  log_constant_ = log_evidence - (linear_.dot(mean) - covariance.log_det_precision()) / 2;
  for (std::size_t t = 0; t < ranges_.size(); ++t)
    log_constant_ +=
        static_cast<double>(ranges_[t].levels) * Cholesky::of(covariances[t]).value().log_determinant() / 2;
}

std::optional<Surrogate::Fit> Surrogate::at(const Covariances& covariances) const {
  BlockedPrecision precision = precision_;
  double log_determinants = 0;
  for (std::size_t t = 0; t < ranges_.size(); ++t) {
    const std::optional<Cholesky> root = Cholesky::of(covariances[t]);
    if (!root) return std::nullopt;
    precision.add_diagonal_blocks(ranges_[t].start, ranges_[t].levels, precision_of(covariances[t]));
    log_determinants += static_cast<double>(ranges_[t].levels) * root->log_determinant();
  }
  Fit fit{std::move(precision).blocked_factor(Context::serial())};
  if (!fit.covariance) return std::nullopt;
  fit.shift = fit.covariance->whiten_gradient(linear_);
  fit.log_evidence =
      log_constant_ + (fit.shift.squaredNorm() - fit.covariance->log_det_precision() - log_determinants) / 2;
  return fit;
}

}  // namespace bayeslogit
