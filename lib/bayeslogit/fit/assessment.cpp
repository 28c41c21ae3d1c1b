#include "bayeslogit/fit/assessment.hpp"

#include "bayeslogit/diagnostics/expansion.hpp"
#include "bayeslogit/diagnostics/gradient_probes.hpp"
#include "bayeslogit/diagnostics/short_sample.hpp"
#include "bayeslogit/fit/cost.hpp"

namespace bayeslogit {
namespace {

// The expansion is a series in the variances of the rows' log-odds.
constexpr double small_variance = 0.5;
// Errors so small that the expansion which found them can be several times off without changing anything.
constexpr Accuracy harmless_to_verdict{0.25, 0.03, 0.1};
constexpr Accuracy harmless_to_choice{0.03, 0.015, 0.02};

}  // namespace

Assessment::Assessment(const Problem& problem, const Approximation& laplace, const LinearMap& quantities,
                       const Context& context)
    : problem_(problem),
      quantities_(quantities),
      context_(context),
      best_gaussian_(laplace.gaussian),
      laplace_moments_(PosteriorMoments::of(laplace, quantities, context)),
      exact_(laplace_moments_),
      mean_shift_(Vector::Zero(laplace.gaussian.size())) {
  const Gaussian& q = laplace.gaussian;
  if (!problem.likelihood.binomial()) {
    std::optional<ProbedExpansion> probed =
        expand_by_gradients(probed_posterior(problem, context), q, quantities, laplace_moments_, context);
    is_expanded_ = probed.has_value();
    if (!probed) return;
    mean_shift_ = std::move(probed->mean_shift);
    exact_ = std::move(probed->moments);
    return;
  }
  laplace_marginals_ = std::make_unique<RowMarginals>(problem.rows, q, context);
  mean_shift_ = bayeslogit::mean_shift(problem, q, *laplace_marginals_, context);
  exact_ = expand_about_mode(problem, q, *laplace_marginals_, mean_shift_, quantities, laplace_moments_, context);
}

bool Assessment::expansions_apply() const {
  return is_expanded_ && (problem_.prior.is_normal() || !problem_.prior.is_proper());
}

bool Assessment::expansion_is_sure() const {
  return expansions_apply() && laplace_marginals_ && laplace_marginals_->largest_variance() <= small_variance;
}

bool Assessment::is_complete() const { return expansions_apply() || has_precise_sample_; }

double Assessment::worth_of_ep() const {
  if (expansion_is_sure()) return 0;
  return laplace_check().relative_to(harmless_to_verdict) < 1 ? 2e7 : 2e8;
}

void Assessment::use_ep(const EpPosterior& ep) {
  best_gaussian_ = ep.approximation.gaussian;
  ep_moments_ = PosteriorMoments::of(ep.approximation, quantities_, context_);
  ep_marginals_ = std::make_unique<RowMarginals>(problem_.rows, best_gaussian_, context_);
  exact_ = expand_about_ep(problem_, ep, *ep_marginals_, quantities_, *ep_moments_, context_);
}

void Assessment::sample_if_in_doubt(Care care) {
  const PosteriorMoments& own = ep_moments_ ? *ep_moments_ : laplace_moments_;
  const bool is_harmless =
      errors_of(own).relative_to(care == Care::verdict ? harmless_to_verdict : harmless_to_choice) < 1;
  if (expansion_is_sure() || (expansions_apply() && is_harmless)) return;

  const double least = ShortSample::fewest_draws * draw_cycles(problem_.rows.shape(), problem_.rows.row_count());
  // Without a binomial likelihood there is no EP to settle a doubt.
  const double cycles = care == Care::choice || !laplace_marginals_ ? 3e8 : expansions_apply() ? 3e7 : 1e8;
  // Where the expansions miss something, the least sample is worth a second; where there are none, it is the check.
  if (is_expanded_ && least > (expansions_apply() ? cycles : 5e9)) return;

  const ShortSample sample(problem_, best_gaussian_, quantities_, own.sds, cycles, context_);
  has_precise_sample_ = sample.is_precise();
  if (is_expanded_) return sample.correct(exact_);
  exact_ = sample.moments();
  mean_shift_ = sample.mean_shift();
}

Accuracy Assessment::errors_of(const PosteriorMoments& moments) const {
  Accuracy errors = moments.errors_against(exact_);
  if (!problem_.prior.is_proper()) errors.evidence_error = 0;
  return errors;
}

Accuracy Assessment::laplace_check() const {
  Accuracy errors = laplace_errors();
  if (!laplace_marginals_) return errors;
  errors.shift = (quantities_ * mean_shift_).cwiseQuotient(laplace_moments_.sds).cwiseAbs().maxCoeff();
  return errors;
}

std::optional<Accuracy> Assessment::ep_errors() const {
  return ep_moments_ ? std::optional(errors_of(*ep_moments_)) : std::nullopt;
}

}  // namespace bayeslogit
