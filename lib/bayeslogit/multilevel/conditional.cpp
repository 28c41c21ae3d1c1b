#include "bayeslogit/multilevel/conditional.hpp"

#include <utility>
#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/inference/laplace.hpp"
#include "bayeslogit/parallel/loops.hpp"

namespace bayeslogit {
namespace {

constexpr int most_sweeps = 500;

// A residual is a site's target less the site.
struct Residuals {
  double log_evidence = 0;  // the sites' part of it
  double now_now = 0;       // inner products of the residuals of this sweep and the last, in squared sds
  double now_last = 0;
  double last_last = 0;

  void operator+=(const Residuals& other) {
    log_evidence += other.log_evidence;
    now_now += other.now_now;
    now_last += other.now_last;
    last_last += other.last_last;
  }
};

Marginals store_marginals(const RowBlock& block, std::size_t first_row, ConditionalFit& fit) {
  Marginals whole;
  linear_predictors(block, fit.mean.data(), whole.mean);
  (*fit.inverse)(block, whole.variance);
  std::copy_n(whole.mean.begin(), block.rows, fit.row_means.data() + first_row);
  std::copy_n(whole.variance.begin(), block.rows, fit.row_variances.data() + first_row);
  return whole;
}

// Parallel EP, as in inference/ep. A is summed anew in each sweep, since a blocked one is cheap to sum.
class BlockedPropagation {
 public:
  BlockedPropagation(const MultilevelProblem& problem, const SiteLayout& layout, ConditionalFit& fit,
                     const Context& context)
      : problem_(problem),
        layout_(layout),
        fit_(fit),
        context_(context),
        posterior_(problem, fit.covariances),
        residuals_(layout.size()) {
    fit.row_means.resize(static_cast<Index>(problem.rows.row_count()));
    fit.row_variances.resize(fit.row_means.size());
  }

  // Moves the sites by that share of their residuals, and finds the Gaussian that they give.
  void advance(double damping) {
    RowSum rows = problem_.empty_sum(Derivatives::second);
    std::size_t i = 0;
    for (const RowBlock& block : problem_.rows.blocks()) {
      RowValues scores{};  // at w = 0
      RowValues precisions{};
      for (const OutcomeSide& side : sides_of(block)) {
        Site& site = fit_.sites[i];
        site = {site.nu + damping * residuals_[i].nu, site.tau + damping * residuals_[i].tau};
        scores[side.row] +=
            side.copies() * (side.sign * site.nu - (block.offset ? site.tau * block.offset[side.row] : 0));
        precisions[side.row] += side.copies() * site.tau;
        ++i;
      }
      rows.add(block, 0, scores, precisions);
    }
    Quadratic sum = std::move(rows).result();
    posterior_.add_priors(Vector::Zero(problem_.pattern->size), sum);
    fit_.inverse = nullptr;
    fit_.covariance = std::move(static_cast<BlockedPrecision&>(*sum.negative_hessian)).blocked_factor(context_);
    if (!fit_.covariance)
      fail(Fault::fit,
           "the posterior precision is singular to working precision. Leave out a collinear column, or use the default "
           "prior.");
    fit_.mean = fit_.covariance->solve(sum.gradient);
    fit_.inverse = std::make_shared<SelectedInverse>(fit_.covariance, context_);
  }

  // Finds the sites' new residuals, and the evidence under the sites as they are.
  Residuals match_moments() {
    const std::vector<RowBlock>& blocks = problem_.rows.blocks();
    std::vector<Residuals> parts(blocks.size());
    for_each_index(context_.workers(), blocks.size(), [&](std::size_t b, int) {
      const Marginals whole = store_marginals(blocks[b], b * block_rows, fit_);
      const std::span<const OutcomeSide> sides = sides_of(blocks[b]);
      for (std::size_t first = 0; first < sides.size(); first += block_rows)
        parts[b] += match_run(sides.subspan(first, std::min(block_rows, sides.size() - first)), whole,
                              layout_.first(b * block_rows) + first);
    });
    Residuals total;
    for (const Residuals& part : parts) total += part;
    Quadratic priors{0, Vector::Zero(fit_.mean.size())};
    posterior_.add_priors(fit_.mean, priors);
    fit_.log_evidence = total.log_evidence + priors.value - Gaussian{fit_.mean, fit_.covariance}.log_peak();
    return total;
  }

 private:
  Residuals match_run(std::span<const OutcomeSide> sides, const Marginals& whole, std::size_t first) {
    const BinomialLikelihood& likelihood = *problem_.likelihood.binomial();
    const Site* const sites = &fit_.sites[first];
    Marginals cavities{};
    RowValues widening;
    widening.fill(1);
    for (std::size_t i = 0; i < sides.size(); ++i) {
      const Normal without = cavity(marginal(whole, sides[i]), sites[i]);
      cavities.mean[i] = without.mean;
      cavities.variance[i] = without.variance;
      widening[i] += sites[i].tau * without.variance;
    }
    kernels::logarithms(widening.data(), sides.size(), widening.data());
    std::array<TiltedMoments, block_rows> tilted;
    likelihood.tilt(sides, cavities.mean.data(), cavities.variance.data(), tilted.data());

    const double greatest_weight = likelihood.greatest_weight();
    Residuals sums;
    for (std::size_t i = 0; i < sides.size(); ++i) {
      const OutcomeSide& side = sides[i];
      const Normal with = marginal(whole, side);
      const Site target =
          matching_site({cavities.mean[i], cavities.variance[i]}, tilted[i], side.power() * greatest_weight);
      const Site now{target.nu - sites[i].nu, target.tau - sites[i].tau};
      const Site last = std::exchange(residuals_[first + i], now);
      // The sites' scores may all push one way, and 1/τ bounds what they can then do together.
      const double reach = with.variance + 1 / (target.tau + 0.01);
      const auto dot = [&](const Site& a, const Site& b) {
        return side.copies() *
               (reach * a.score(with.mean) * b.score(with.mean) + with.variance * with.variance * a.tau * b.tau / 2);
      };
      const double score = sites[i].score(with.mean);
      const double log_scale = tilted[i].log_mass + (widening[i] + cavities.variance[i] * score * score) / 2;
      sums += {side.copies() * log_scale, dot(now, now), dot(now, last), dot(last, last)};
    }
    return sums;
  }

  const MultilevelProblem& problem_;
  const SiteLayout& layout_;
  ConditionalFit& fit_;
  const Context& context_;
  ConditionalPosterior posterior_;
  std::vector<Site> residuals_;
};

// Aitken's rule.
double adapted(double damping, const Residuals& sums) {
  const double best = (sums.last_last - sums.now_last) / (sums.last_last - 2 * sums.now_last + sums.now_now);
  return std::clamp(damping * (best > 0 ? std::clamp(best, 0.25, 2.0) : 0.7), 0.02, 1.0);
}

}  // namespace

SiteLayout::SiteLayout(const GroupedRows& rows) {
  const RowBlock& all = rows.all();
  first_.reserve(all.rows + 1);
  for (std::size_t n = 0; n < all.rows; ++n)
    first_.push_back(first_.back() + (all.events[n] > 0 ? 1 : 0) + (all.trials[n] - all.events[n] > 0 ? 1 : 0));
}

ConditionalFit conditional_laplace(const MultilevelProblem& problem, const Covariances& covariances, Vector start,
                                   double tolerance, const Context& context) {
  const NewtonOptions options{
      .tolerance = std::sqrt(tolerance), .rounding_tolerance = std::max(1e-5, std::sqrt(tolerance)), .rough = true};
  Approximation q =
      laplace_approximation(ConditionalPosterior(problem, covariances), std::move(start), options, context);
  const auto covariance = std::static_pointer_cast<const BlockedCovariance>(q.gaussian.covariance);
  return {covariances, q.log_normaliser, std::move(q.gaussian.mean),
          covariance,  q.iterations,     std::make_shared<SelectedInverse>(covariance, context)};
}

ConditionalFit conditional_ep(const MultilevelProblem& problem, const SiteLayout& layout,
                              const Covariances& covariances, const ConditionalFit& near, double tolerance,
                              const Context& context) {
  ConditionalFit fit{.covariances = covariances, .sites = near.sites, .damping = near.damping};
  BlockedPropagation propagation(problem, layout, fit, context);
  while (fit.iterations < most_sweeps) {
    context.report("", 0);
    propagation.advance(fit.damping);
    const Residuals residuals = propagation.match_moments();
    if (fit.iterations++ > 0) fit.damping = adapted(fit.damping, residuals);
    if (!std::isfinite(residuals.now_now + fit.log_evidence)) break;
    if (residuals.now_now < tolerance) return fit;
  }
  fail(Fault::fit, "expectation propagation did not converge in {} sweeps. Try {}, or a narrower prior.",
       fit.iterations, option::method("sample"));
}

void add_laplace_sites(const MultilevelProblem& problem, const SiteLayout& layout, ConditionalFit& fit) {
  fit.row_means.resize(static_cast<Index>(problem.rows.row_count()));
  fit.row_variances.resize(fit.row_means.size());
  fit.sites.resize(layout.size());
  std::size_t first_row = 0;
  for (const RowBlock& block : problem.rows.blocks()) {
    const Marginals whole = store_marginals(block, first_row, fit);
    const std::span<const OutcomeSide> sides = sides_of(block);
    TrialDerivatives event;
    TrialDerivatives non_event;
    problem.likelihood.binomial()->trial_derivatives(whole.mean.data(), block.rows, event, non_event);
    for (std::size_t i = 0; i < sides.size(); ++i)
      fit.sites[layout.first(first_row) + i] = laplace_site(sides[i], whole, event, non_event);
    first_row += block.rows;
  }
}

}  // namespace bayeslogit
