#include "bayeslogit/inference/fit/assessment.hpp"

#include <utility>

#include "bayeslogit/inference/diagnostics/expansion.hpp"
#include "bayeslogit/inference/diagnostics/gradient_probes.hpp"
#include "bayeslogit/inference/diagnostics/short_sample.hpp"
#include "bayeslogit/inference/fit/cost.hpp"

namespace bayeslogit {
namespace {

// The expansion is a series in the variances of the rows' log-odds.
constexpr double small_variance = 0.5;
// Errors so small that the expansion which found them can be several times off without changing anything.
constexpr Accuracy harmless_to_verdict{0.25, 0.03, 0.1};
constexpr Accuracy harmless_to_choice{0.03, 0.015, 0.02};

}  // namespace

const ExpandedGaussian& Assessment::about_mode() {
  if (about_mode_) return *about_mode_;
  context_.report("checking", 0);
  const Gaussian& q = laplace_.gaussian;
  ExpandedGaussian& own =
      about_mode_.emplace(ExpandedGaussian{q, PosteriorMoments::of(laplace_, quantities_, context_)});
  if (const Tilting* binomial = problem_.likelihood.tilting()) {
    own.marginals = std::make_unique<RowMarginals>(problem_.rows, q, context_, binomial);
    own.expansion = expand_about_mode(problem_, q, *own.marginals, quantities_, own.moments, context_);
  } else {
    own.expansion = expand_by_gradients(probed_posterior(problem_, context_), q, quantities_, own.moments, context_);
  }
  if (!exact_) take_estimate(own);
  return own;
}

void Assessment::sharpen() {
  if (about_mode().marginals || !about_mode_->converges() || std::exchange(is_sharpened_, true)) return;
  constexpr double fewest_gradients = 100;
  const ProbedDensity density = probed_posterior(problem_, context_);
  about_mode_->expansion = expand_by_gradients(density, laplace_.gaussian, quantities_, about_mode_->moments, context_,
                                               std::max(5e8, fewest_gradients * density.cycles));
  if (sampled_cycles_ == 0) take_estimate(*about_mode_);
}

void Assessment::use_ep(const EpPosterior& ep) {
  const Gaussian& q = ep.approximation.gaussian;
  ExpandedGaussian& own =
      about_ep_.emplace(ExpandedGaussian{q, PosteriorMoments::of(ep.approximation, quantities_, context_),
                                         std::make_unique<RowMarginals>(problem_.rows, q, context_)});
  own.expansion = expand_about_ep(problem_, ep, *own.marginals, quantities_, own.moments, context_);
  if (has_precise_sample_) return;
  take_estimate(own);
  sampled_cycles_ = 0;
}

void Assessment::take_estimate(const ExpandedGaussian& source) {
  exact_ = source.converges() ? std::optional(source.expansion->moments) : std::nullopt;
  doubt_ = source.converges() ? source.expansion->remainder : Accuracy{};
}

bool Assessment::expansion_is_sure() {
  const ExpandedGaussian& own = about_mode();
  return !has_heavy_tails() && own.converges() && own.marginals && own.marginals->largest_variance() <= small_variance;
}

double Assessment::worth_of_ep() {
  if (expansion_is_sure()) return 0;
  return laplace_check().relative_to(harmless_to_verdict) < 1 ? 2e7 : 2e8;
}

void Assessment::sample_if_in_doubt(Care care) {
  if (expansion_is_sure() || has_precise_sample_) return;
  const ExpandedGaussian& best = about_ep_ ? *about_ep_ : *about_mode_;
  const bool expansion_applies = exact_ && !has_heavy_tails();
  const Accuracy& harmless = care == Care::verdict ? harmless_to_verdict : harmless_to_choice;
  if (expansion_applies && errors_of(best.moments).relative_to(harmless) < 1 && doubt_.relative_to(harmless) < 1)
    return;

  const double least = ShortSample::fewest_draws * draw_cycles(problem_.rows.shape(), problem_.rows.row_count());
  // Without a binomial likelihood there is no EP to settle a doubt.
  const double cycles = care == Care::choice || !best.marginals ? 3e8 : expansion_applies ? 3e7 : 1e8;
  // Where the expansions miss something, the least sample is worth a second; where there are none, it is the check.
  if (cycles <= sampled_cycles_ || (best.expansion && least > (exact_ && has_heavy_tails() ? 5e9 : cycles))) return;

  sampled_cycles_ = cycles;
  const ShortSample sample(problem_, best.gaussian, quantities_, best.moments.sds, cycles, context_);
  if (!sample.is_usable()) return;
  has_precise_sample_ = sample.is_precise();
  if (exact_) {
    sample.correct(*exact_);
    if (has_precise_sample_) doubt_ = {};
    return;
  }
  exact_ = sample.moments();
  doubt_ = {2 * sample.noise(), 2 * sample.noise(), 2 * sample.noise()};
  sampled_shift_ = best.gaussian.mean + sample.mean_shift() - laplace_.gaussian.mean;
}

Accuracy Assessment::errors_of(const PosteriorMoments& moments) const {
  Accuracy errors = exact_ ? moments.errors_against(*exact_) : unknown_accuracy;
  if (!problem_.prior.is_proper()) errors.evidence_error = 0;
  return errors;
}

Accuracy Assessment::errors_with_doubt(const PosteriorMoments& moments) const {
  const Accuracy errors = errors_of(moments);
  return {errors.shift + doubt_.shift, errors.sd_error + doubt_.sd_error,
          errors.evidence_error + doubt_.evidence_error};
}

Accuracy Assessment::laplace_check() {
  Accuracy errors = laplace_errors();
  const ExpandedGaussian& own = about_mode();
  if (own.marginals && own.converges())
    errors.shift = (quantities_ * own.expansion->mean_shift).cwiseQuotient(own.moments.sds).cwiseAbs().maxCoeff();
  return errors;
}

Accuracy Assessment::corrected_errors() {
  const ExpandedGaussian& own = about_mode();
  if (!own.converges()) return unknown_accuracy;
  return errors_with_doubt({own.expansion->moments.means, own.moments.sds, own.expansion->moments.log_evidence});
}

Accuracy Assessment::ep_errors() {
  PosteriorMoments moments = about_ep_->moments;
  if (about_ep_->converges()) moments.log_evidence = about_ep_->expansion->moments.log_evidence;
  return errors_with_doubt(moments);
}

Vector Assessment::mean_shift() {
  if (about_mode().converges()) return about_mode_->expansion->mean_shift;
  if (about_ep_) return about_ep_->gaussian.mean - laplace_.gaussian.mean;
  return sampled_shift_.size() > 0 ? sampled_shift_ : Vector::Zero(laplace_.gaussian.size());
}

}  // namespace bayeslogit
