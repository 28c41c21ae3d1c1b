#include "bayeslogit/analysis/evidence/prior_change.hpp"

#include <cmath>

namespace bayeslogit {

std::vector<PriorChange> prior_changes(const Gaussian& laplace, const Vector& mean_shift, const Prior& own,
                                       std::span<const Prior> others, const Context& context) {
  const Covariance& before = *laplace.covariance;
  // The log likelihood's quadratic is the log posterior's less the prior's. Its value is measured from the former's.
  Quadratic likelihood{0, Vector::Zero(laplace.size()), dense_precision(zero_matrix(laplace.size(), laplace.size()))};
  own.add_to(likelihood, laplace.mean);
  likelihood *= -1;
  likelihood.negative_hessian->add(before, 1);
  const Matrix curvature = std::move(*likelihood.negative_hessian).dense();
  const Vector shift = before.whiten(mean_shift);

  std::vector<PriorChange> changes;
  for (const Prior& other : others) {
    Quadratic posterior{likelihood.value, likelihood.gradient, dense_precision(curvature)};
    other.add_to(posterior, laplace.mean);
    const SharedCovariance after = std::move(*posterior.negative_hessian).factor(context);
    PriorChange& change = changes.emplace_back(PriorChange{NAN, NAN, NAN});
    if (!after) continue;
    const Vector step = after->solve(posterior.gradient);
    const Vector move = before.whiten(step);
    change.squared_move = move.squaredNorm();
    change.stiffening = after->log_det_precision() - before.log_det_precision();
    change.log_evidence_gain =
        posterior.value + (posterior.gradient.dot(step) - change.stiffening) / 2 + shift.dot(move);
  }
  return changes;
}

}  // namespace bayeslogit
