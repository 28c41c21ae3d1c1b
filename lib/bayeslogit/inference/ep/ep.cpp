#include "bayeslogit/inference/ep/ep.hpp"

#include <algorithm>
#include <memory>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/inference/ep/sites.hpp"
#include "bayeslogit/likelihood/likelihood.hpp"
#include "bayeslogit/linalg/products.hpp"
#include "bayeslogit/linalg/row_variances.hpp"
#include "bayeslogit/rows/fold.hpp"

namespace bayeslogit {
namespace {

// On the size of an undamped step, in posterior sds, as a root mean square over the M directions.
constexpr double tolerance = 1e-5;
// What is accepted once rounding error has kept that from falling for `patience` sweeps.
constexpr double rounding_tolerance = 1e-3;
constexpr int patience = 20;
constexpr int most_sweeps = 3000;
constexpr double least_damping = 1e-3;

// The prior times the sites' targets, about the present mean: where an undamped step would lead.
struct Sweep {
  Vector gradient;
  std::optional<Cholesky> precision;
  SiteSums sums;
  double log_evidence = 0;  // under the present sites
};

// As likelihood_by_qr, for the sites.
void absorb_block(RootQuadratic& sum, const Matrix& features, const RowTargets& targets) {
  const Index count = features.rows();
  sum.gradient += features.cast<long double>().transpose().lazyProduct(
      Vector::Map(targets.slope.data(), count).cast<long double>());
  absorb_rows(sum.root, Vector::Map(targets.precision.data(), count).cwiseSqrt().asDiagonal() * features);
}

class Propagation {
 public:
  Propagation(const RowSource& rows, const Prior& prior, Gaussian laplace, const Context& context)
      : rows_(rows),
        prior_(prior),
        context_(context),
        q_(std::move(laplace)),
        sites_(std::make_shared<SiteStore>(rows)),
        targets_(rows) {}

  const Gaussian& posterior() const { return q_; }

  Sweep sweep() {
    by_qr_ = by_qr_ || q_.precision.least_scaled_eigenvalue() <= ill_conditioned;
    const LogOddsVariance variance(q_.precision.inverse_lower(context_), rows_.shape(), context_);
    std::vector<SiteSums> sums(rows_.block_count());
    const auto renew = [&](const RowBlock& block, std::size_t index) {
      Marginals whole;
      log_odds(block, q_.mean.data(), whole.mean);
      variance(block, whole.variance);
      RowTargets targets = update_sites(block, index, whole, damping_, *sites_, targets_);
      sums[index] = targets.sums;
      return targets;
    };
    Sweep result = by_qr_ ? sum_by_qr(renew) : sum_formed(renew);
    for (const SiteSums& part : sums) result.sums += part;
    result.sums = rows_.communicator().total(result.sums);
    result.log_evidence += result.sums.log_evidence - q_.log_peak();
    damping_ = 0;
    return result;
  }

  // Moves by `damping`, or by less if that would go too far for the cavities to be trusted. Returns the share taken.
  // The sites follow in the next sweep.
  double advance(const Sweep& sweep, double damping) {
    by_qr_ = by_qr_ || !sweep.precision;
    const double reach = 1 + std::sqrt(static_cast<double>(q_.size()));
    const double most_log_determinant = q_.precision.log_determinant() + 1 + static_cast<double>(q_.size()) / 4;
    constexpr int most_cuts = 100;
    for (int cut = 0; sweep.precision && cut < most_cuts; ++cut) {
      std::optional<Cholesky> precision = blend(*sweep.precision, damping);
      if (!precision) break;
      const Vector step = damping * precision->solve(sweep.gradient);
      const double length = q_.precision.times_upper(step).norm();
      if (length <= reach && precision->log_determinant() <= most_log_determinant) {
        q_ = {q_.mean + step, std::move(*precision)};
        damping_ = damping;
        return damping;
      }
      damping /= 2;
    }
    return 0;
  }

  CavityRule cavities() const {
    return [sites = sites_](const RowBlock& block, std::size_t index, const Marginals& whole, Cavities& out) {
      remove_sites(block, index, whole, *sites, out);
    };
  }

 private:
  using Renew = std::function<RowTargets(const RowBlock& block, std::size_t index)>;

  Sweep sum_formed(const Renew& renew) const {
    const auto add = [&](Quadratic& sum, const RowBlock& block, std::size_t index) {
      const RowTargets targets = renew(block, index);
      add_transposed(block, targets.slope, sum.gradient.data());
      add_outer_products(block, targets.precision, sum.curvature);
    };
    Quadratic sum = fold_quadratic(rows_, context_, Derivatives::second, add);
    prior_.add_to(sum, q_.mean);
    return {sum.gradient, Cholesky::of(std::move(sum.curvature), context_), {}, sum.value};
  }

  Sweep sum_by_qr(const Renew& renew) const {
    const Index size = q_.size();
    const RootQuadratic zero{0, decltype(RootQuadratic::gradient)::Zero(size), Matrix::Zero(size, size)};
    const auto add = [&](RootQuadratic& sum, const RowBlock& block, std::size_t index) {
      absorb_block(sum, design_matrix(block, rows_.shape()), renew(block, index));
    };
    RootQuadratic data = fold(rows_, context_, hessian_cost(rows_.shape()), zero, add);
    Quadratic slope{0, data.gradient.cast<double>(), {}};
    prior_.add_to(slope, q_.mean);
    absorb_rows(data.root, prior_.root(q_.mean).rows);
    return {slope.gradient, Cholesky::from_root(data.root), {}, slope.value};
  }

  // (1 − damping)·A + damping·target, since A is linear in the sites.
  std::optional<Cholesky> blend(const Cholesky& target, double damping) const {
    if (damping == 1) return target;
    if (!by_qr_) return Cholesky::of((1 - damping) * q_.precision.matrix() + damping * target.matrix(), context_);
    Matrix root = std::sqrt(1 - damping) * q_.precision.lower().transpose();
    absorb_rows(root, std::sqrt(damping) * target.lower().transpose());
    return Cholesky::from_root(root);
  }

  const RowSource& rows_;
  const Prior& prior_;
  const Context& context_;
  Gaussian q_;
  std::shared_ptr<SiteStore> sites_;
  SiteStore targets_;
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
  bool met(double residual) {
    stalled_sweeps_ = residual < best_ || residual > rounding_tolerance ? 0 : stalled_sweeps_ + 1;
    best_ = std::min(best_, residual);
    return residual <= tolerance || stalled_sweeps_ == patience;
  }

 private:
  double best_ = std::numeric_limits<double>::infinity();
  int stalled_sweeps_ = 0;
};

}  // namespace

EpPosterior ep_posterior(const RowSource& rows, const Prior& prior, const Approximation& laplace,
                         const Context& context) {
  if (!prior.is_normal()) fail(Fault::usage, "expectation propagation needs a normal prior.");
  Propagation propagation(rows, prior, laplace.gaussian, context);
  const Gaussian& q = propagation.posterior();
  ConvergenceRule stopping;
  Vector last_gradient;
  double damping = 0;
  int sweeps = 0;
  while (sweeps < most_sweeps) {
    context.report("expectation propagation", sweeps++);
    const Sweep sweep = propagation.sweep();
    const Vector pull = q.precision.solve_lower(sweep.gradient);
    const double squares = pull.squaredNorm() + sweep.sums.now_now + sweep.sums.score_residual;
    if (!std::isfinite(squares + sweep.log_evidence)) break;
    if (stopping.met(std::sqrt(squares / static_cast<double>(q.size())))) {
      return {{q, sweep.log_evidence, sweeps}, propagation.cavities()};
    }
    damping = damping > 0 ? next_damping(damping, sweep.sums, pull, q.precision.solve_lower(last_gradient)) : 1;
    const bool was_stuck = sweeps > 1 && last_gradient == sweep.gradient;
    damping = propagation.advance(sweep, damping);
    if (damping == 0 && was_stuck) break;
    last_gradient = sweep.gradient;
  }
  fail(Fault::fit, "expectation propagation did not converge in {} sweeps. Try {}, or a narrower prior.", sweeps,
       option::method("sample"));
}

}  // namespace bayeslogit
