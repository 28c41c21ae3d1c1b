#include "bayeslogit/inference/ep/ep.hpp"

#include <algorithm>
#include <memory>

#include "bayeslogit/inference/ep/sites.hpp"
#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit {
namespace {

// What is accepted once rounding error has kept the step from shrinking for `patience` sweeps.
constexpr double rounding_tolerance = 1e-3;
constexpr int patience = 20;
constexpr double least_damping = 1e-3;

// The prior times the sites' targets, about the present mean: where an undamped step would lead.
struct Sweep {
  Vector gradient;
  SharedCovariance covariance;
  SiteSums sums;
  double log_evidence = 0;  // under the present sites
};

class Propagation {
 public:
  Propagation(const Problem& problem, Gaussian start, const SiteStore* first_sites, const Context& context)
      : rows_(problem.rows),
        likelihood_(*problem.likelihood.tilting()),
        prior_(problem.prior),
        context_(context),
        q_(std::move(start)),
        sites_(std::make_shared<SiteStore>(rows_)),
        targets_(rows_),
        first_sites_(first_sites) {}

  const Gaussian& posterior() const { return q_; }

  Sweep sweep() {
    by_qr_ = by_qr_ || q_.covariance->least_scaled_eigenvalue() <= ill_conditioned;
    const std::unique_ptr<RowVariances> variances = q_.covariance->row_variances(rows_.shape(), context_);
    std::vector<SiteSums> sums(rows_.block_count());
    const auto add = [&](RowSum& sum, const RowBlock& block, std::size_t index) {
      Marginals whole;
      linear_predictors(block, q_.mean.data(), whole.mean);
      (*variances)(block, whole.variance);
      const RowTargets targets =
          update_sites(likelihood_, block, index, whole, damping_, first_sites_, *sites_, targets_);
      sums[index] = targets.sums;
      sum.add(block, 0, targets.score, targets.precision);
    };
    Quadratic sum = sum_over_rows(rows_, by_qr_ ? Derivatives::second_by_qr : Derivatives::second, context_, add);
    prior_.add_to(sum, q_.mean);
    Sweep result{sum.gradient, std::move(*sum.negative_hessian).factor(context_), {}, sum.value};
    for (const SiteSums& part : sums) result.sums += part;
    result.sums = rows_.communicator().total(result.sums);
    result.log_evidence += result.sums.log_evidence - q_.log_peak();
    damping_ = 0;
    return result;
  }

  // Moves by `damping`, or by less if that would go too far for the cavities to be trusted. Returns the share taken.
  // The sites follow in the next sweep.
  double advance(const Sweep& sweep, double damping) {
    by_qr_ = by_qr_ || !sweep.covariance;
    const double longest_step = 1 + std::sqrt(static_cast<double>(q_.size()));
    const double most_log_determinant = q_.covariance->log_det_precision() + 1 + static_cast<double>(q_.size()) / 4;
    constexpr int most_cuts = 100;
    for (int cut = 0; sweep.covariance && cut < most_cuts; ++cut) {
      SharedCovariance covariance = blend(sweep.covariance, damping);
      if (!covariance) break;
      const Vector step = damping * covariance->solve(sweep.gradient);
      const double length = q_.covariance->whiten(step).norm();
      if (length <= longest_step && covariance->log_det_precision() <= most_log_determinant) {
        q_ = {q_.mean + step, std::move(covariance)};
        damping_ = damping;
        return damping;
      }
      damping /= 2;
    }
    return 0;
  }

  std::shared_ptr<const SiteStore> sites() const { return sites_; }
  CavityRule cavities() const {
    return [sites = sites_](const RowBlock& block, std::size_t index, const Marginals& whole, Cavities& out) {
      remove_sites(block, index, whole, *sites, out);
    };
  }

 private:
  // (1 − damping)·A + damping·target, since A is linear in the sites.
  SharedCovariance blend(const SharedCovariance& target, double damping) const {
    if (damping == 1) return target;
    const auto sum = zero_precision(rows_.shape(), by_qr_ ? Factorisation::qr : Factorisation::cholesky);
    sum->add(*q_.covariance, 1 - damping);
    sum->add(*target, damping);
    return std::move(*sum).factor(context_);
  }

  const RowSource& rows_;
  const Tilting& likelihood_;
  const Prior& prior_;
  const Context& context_;
  Gaussian q_;
  std::shared_ptr<SiteStore> sites_;
  SiteStore targets_;
  const SiteStore* first_sites_;
  std::optional<double> damping_;  // the step that q has taken and the sites have not; empty before they exist
  bool by_qr_ = false;
};

// Aitken's rule: the damping that would have left the least residual, were the residual linear in the step.
// So it falls when sweeps overshoot, and rises again when they agree.
double next_damping(double last_damping, const SiteSums& sums, const Vector& now, const Vector& last) {
  const double now_now = sums.now_now + now.squaredNorm();
  const double now_last = sums.now_last + now.dot(last);
  const double last_last = sums.last_last + last.squaredNorm();
  const double best = (last_last - now_last) / (last_last - 2 * now_last + now_now);
  const double factor = best > 0 ? std::clamp(best, 0.25, 2.0) : 1.25;
  return std::clamp(last_damping * factor, least_damping, 1.0);
}

class ConvergenceRule {
 public:
  bool met(double residual, double tolerance) {
    stalled_sweeps_ = residual < best_ || residual > rounding_tolerance ? 0 : stalled_sweeps_ + 1;
    best_ = std::min(best_, residual);
    return residual <= tolerance || stalled_sweeps_ == patience;
  }

 private:
  double best_ = std::numeric_limits<double>::infinity();
  int stalled_sweeps_ = 0;
};

}  // namespace

EpPosterior ep_posterior(const Problem& problem, Gaussian start, const Context& context, const EpOptions& options) {
  Propagation propagation(problem, std::move(start), options.first_sites, context);
  const Gaussian& q = propagation.posterior();
  ConvergenceRule stopping;
  Vector last_gradient;
  double damping = 0;
  int sweeps = 0;
  while (sweeps < options.most_sweeps) {
    context.report("expectation propagation", sweeps++);
    const Sweep sweep = propagation.sweep();
    const Vector gradient = q.covariance->whiten_gradient(sweep.gradient);
    const double squares = gradient.squaredNorm() + sweep.sums.now_now + sweep.sums.score_residual;
    if (!std::isfinite(squares + sweep.log_evidence)) break;
    if (stopping.met(std::sqrt(squares / static_cast<double>(q.size())), options.tolerance)) {
      return {{q, sweep.log_evidence, sweeps}, propagation.sites(), propagation.cavities()};
    }
    damping =
        damping > 0 ? next_damping(damping, sweep.sums, gradient, q.covariance->whiten_gradient(last_gradient)) : 1;
    const bool was_stuck = sweeps > 1 && last_gradient == sweep.gradient;
    damping = propagation.advance(sweep, damping);
    if (damping == 0 && was_stuck) break;
    last_gradient = sweep.gradient;
  }
  fail(Fault::fit, "expectation propagation did not converge in {} sweeps. Try {}, or a narrower prior.", sweeps,
       Option{"method", "sample"});
}

}  // namespace bayeslogit
