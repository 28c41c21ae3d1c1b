#include "bayeslogit/fit/multilevel_fit.hpp"

#include <cmath>
#include "bayeslogit/base/stopwatch.hpp"
#include "bayeslogit/diagnostics/leave_one_out.hpp"
#include "bayeslogit/diagnostics/posterior_moments.hpp"
#include "bayeslogit/fit/ladder.hpp"
#include "bayeslogit/multilevel/group_terms.hpp"
#include "bayeslogit/multilevel/leave_group_out.hpp"
#include "bayeslogit/multilevel/sampling/chains.hpp"
#include "bayeslogit/multilevel/without_ep.hpp"

namespace bayeslogit {

namespace {

constexpr double most_sampling_cycles = 10 * cycles_per_minute;

std::vector<LevelRange> ranges_for(const GroupTerms& terms) {
  return lay_out_levels(terms.columns, terms.earlier ? elimination_order(terms.earlier->posterior.ranges)
                                                     : order_for_elimination(terms.columns));
}

// Of the checked quantities, and then of the sds and correlations that vary.
PosteriorMoments moments_of(const NestedApproximation& fit, const LinearMap& quantities, const Context& context) {
  PosteriorMoments moments = PosteriorMoments::of({fit.fixed, fit.log_evidence}, quantities, context);
  const Matrix& spreads = fit.posterior.spreads;
  const Vector sds = covariance_of_columns(spreads).diagonal().cwiseSqrt();
  for (Index i = 0; i < spreads.rows(); ++i) {
    if (sds[i] <= 1e-9 * std::abs(spreads(i, 0))) continue;
    for (Vector* vector : {&moments.means, &moments.sds}) vector->conservativeResize(vector->size() + 1);
    moments.means.tail(1)[0] = spreads.row(i).mean();
    moments.sds.tail(1)[0] = sds[i];
  }
  return moments;
}

// The correction is all but exact where a level's rows are uncertain only through what they share. Against sampling and
// quadrature, the share of it that is missed follows the share of their variance that they do not have in common.
// The sds get no correction, and their error grows with the variance of the rows' linear predictors.
Accuracy errors_of_ep(const NestedApproximation& ep) {
  const double from_variance = 0.012 * ep.typical.row_variances.mean();
  const double shift = (0.01 + ep.unshared) * ep.correction_pull;
  const double size = std::abs(ep.correction);
  return {std::max(shift, 1.7 * from_variance),
          std::max({from_variance, std::min(shift / 4, 0.1), ep.is_rough ? promised_with_groups.sd_error : 0}),
          0.01 * size + ep.unshared * (1 + size) / 2 + from_variance};
}

class MultilevelFit {
 public:
  MultilevelFit(const Problem& problem, const Vector& start, const FitSettings& settings, const Context& context)
      : source_(problem),
        terms_(*problem.groups),
        settings_(settings),
        context_(context),
        start_(start),
        quantities_(settings.checks ? settings.checks->quantities : identity_map(start.size())),
        rows_(problem.rows, terms_.columns, ranges_for(terms_)),
        layout_(rows_),
        hyperprior_(terms_.priors),
        carried_(terms_.earlier ? std::optional(carry_batches(*terms_.earlier, rows_)) : std::nullopt),
        problem_{rows_, carried_ ? carried_->pattern : pattern_for(rows_, rows_.places()), problem.likelihood,
                 problem.prior, carried_ ? &carried_->likelihood : nullptr} {}

  Fit run() {
    if (!source_.likelihood.binomial()) return run_without_ep();
    Fit fit{.method = settings_.method};
    // EP needs a normal prior. Under another, it serves as a start for sampling and as a check.
    const bool is_normal = source_.prior.is_normal();
    std::optional<NestedApproximation> ep;
    if (fit.method != Method::laplace) ep = approximate(ConditionalMethod::ep, normal_prior_);
    if (fit.method == Method::automatic) choose(*ep, fit);
    NestedApproximation own =
        fit.method == Method::laplace ? approximate(ConditionalMethod::laplace, source_.prior) : std::move(*ep);
    take(own, fit);
    if (fit.method == Method::sample) sample(own, fit);
    if (!settings_.checks) return fit;

    const Stopwatch stopwatch;
    context_.report("checking", 0);
    FitChecks& checks =
        fit.checks.emplace(FitChecks{.mean_shift = Vector::Zero(start_.size()), .is_complete = is_normal});
    if (fit.method == Method::laplace) add_laplace_sites(problem_, layout_, own.typical);
    leave_out(own.typical, checks);
    if (fit.method == Method::ep && !settings_.checks->scores_only) checks.ep = errors_of_ep(own);
    own.typical = {};
    if (!settings_.checks->scores_only) {
      const auto moments_by = [&](ConditionalMethod method) {
        const bool is_at_hand = method == ConditionalMethod::ep ? fit.method != Method::laplace
                                                                : fit.method == Method::laplace && is_normal;
        return is_at_hand ? moments_of(own, quantities_, context_)
                          : moments_of(approximate(method, normal_prior_), quantities_, context_);
      };
      checks.laplace = moments_by(ConditionalMethod::laplace).errors_against(moments_by(ConditionalMethod::ep));
    }
    fit.check_seconds = stopwatch.seconds();
    return fit;
  }

 private:
  // For an ordinal outcome. The automatic choice is between nested Laplace and sampling.
  Fit run_without_ep() const {
    Fit fit{.method = settings_.method};
    const bool is_normal = source_.prior.is_normal();
    const NestedApproximation own =
        approximate(ConditionalMethod::laplace, fit.method == Method::sample ? normal_prior_ : source_.prior);
    const Stopwatch stopwatch;
    FitChecks checks{.mean_shift = Vector::Zero(start_.size()), .is_complete = is_normal};
    if (fit.method == Method::automatic || (settings_.checks && !settings_.checks->scores_only)) {
      const MultilevelProblem fitted{rows_, problem_.pattern, problem_.likelihood,
                                     fit.method == Method::sample ? normal_prior_ : source_.prior, problem_.carried};
      checks.laplace = errors_of_nested_laplace(fitted, hyperprior_, own, quantities_, context_);
    }
    if (settings_.checks) {
      checks.left_out = leave_class_row_out(source_.rows, problem_, own.typical, settings_.checks->keep, context_);
      fit.checks = checks;
    }
    fit.check_seconds = stopwatch.seconds();

    const bool is_automatic = fit.method == Method::automatic;
    if (is_automatic) fit.method = Method::laplace;
    take(own, fit);
    const double share = checks.laplace.relative_to(promised_with_groups);
    if (is_automatic && (share >= 0.8 || own.is_rough || !is_normal)) {
      if (!carried_ && settings_.limits.furthest == Method::sample &&
          group_sampling_cycles(problem_) <= settings_.limits.cycles) {
        fit.method = Method::sample;
      } else if (share >= 1) {
        fit.shortfall = {checks.laplace, Method::sample, promised_with_groups};
      }
    }
    if (fit.method == Method::sample) sample(own, fit);
    return fit;
  }

  NestedApproximation approximate(ConditionalMethod method, const Prior& prior) const {
    const MultilevelProblem problem{rows_, problem_.pattern, problem_.likelihood, prior, problem_.carried};
    if (!carried_) return approximate_nested(problem, &layout_, hyperprior_, method, start_, context_);
    const GroupPosterior& old = terms_.earlier->posterior;
    const Covariances held = covariances_of(old.spreads.rowwise().mean(), old.covariances);
    NestedApproximation result = approximate_given(problem, &layout_, held, method, carried_->start, context_);
    result.log_evidence -= log_carried_mass(problem, held, carried_->start, context_);
    result.posterior.spreads = old.spreads;
    return result;
  }

  void choose(const NestedApproximation& ep, Fit& fit) const {
    const bool is_normal = source_.prior.is_normal();
    const Accuracy errors = errors_of_ep(ep);
    fit.method = is_normal ? Method::ep : Method::laplace;
    if (is_normal && errors.relative_to(promised_with_groups) < 0.8) return;
    if (!carried_ && settings_.limits.furthest == Method::sample &&
        group_sampling_cycles(problem_) <= settings_.limits.cycles) {
      fit.method = Method::sample;
    } else if (is_normal && errors.relative_to(promised_with_groups) >= 1) {
      fit.shortfall = {errors, Method::sample, promised_with_groups};
    }
  }

  void take(const NestedApproximation& own, Fit& fit) const {
    fit.posterior = {own.fixed, {}, std::make_shared<GroupPosterior>(own.posterior)};
    fit.log_evidence = own.log_evidence;
    fit.iterations = own.iterations;
    fit.laplace = {own.fixed, own.log_evidence, own.iterations};
    if (carried_) {
      fit.log_likelihood = problem_.likelihood.at(rows_, own.posterior.mean, Derivatives::first, context_).value;
      return;
    }
    // With the levels integrated out: likelihood = evidence × posterior / prior, at the mean of the fixed effects and
    // θ.
    fit.log_likelihood = own.log_evidence + own.fixed.log_peak() -
                         (fit.method == Method::laplace ? source_.prior : normal_prior_).log_density(own.fixed.mean);
    if (hyperprior_.size() == 0) return;
    const Vector theta = own.theta_draws.rowwise().mean();
    *fit.log_likelihood += gaussian_with(theta, covariance_of_columns(own.theta_draws), context_).log_peak() -
                           hyperprior_.log_density(theta);
  }

  void sample(const NestedApproximation& start, Fit& fit) const {
    SampledGroups sampled =
        sample_groups(problem_, hyperprior_, start, quantities_, settings_.seed, most_sampling_cycles, context_);
    fit.posterior = std::move(sampled.fixed);
    fit.posterior.groups = std::make_shared<GroupPosterior>(std::move(sampled.posterior));
    fit.log_evidence = sampled.log_evidence.value_or(fit.log_evidence);
    fit.sampling = sampled.summary;
  }

  void leave_out(const ConditionalFit& typical, FitChecks& checks) const {
    checks.left_out = leave_row_out(source_.rows, problem_, layout_, typical, settings_.checks->keep, context_);
    if (settings_.checks->scores_only) return;
    const Gaussian gaussian{typical.mean, typical.covariance};
    checks.pairs = leave_pair_out(rows_, gaussian, RowMarginals(rows_, gaussian, context_),
                                  site_cavities(layout_, typical), context_);
    // In an update, the earlier rows of a level cannot be left out.
    if (!carried_) checks.new_levels = {rows_.order().front(), leave_group_out(problem_, layout_, typical, context_)};
  }

  const Problem& source_;
  const GroupTerms& terms_;
  const FitSettings& settings_;
  const Context& context_;
  const Vector& start_;
  Prior normal_prior_ = source_.prior.as_normal();
  LinearMap quantities_;
  GroupedRows rows_;
  SiteLayout layout_;
  Hyperprior hyperprior_;
  std::optional<CarriedBatches> carried_;
  MultilevelProblem problem_;
};

}  // namespace

Fit fit_multilevel(const Problem& problem, const Vector& start, const FitSettings& settings, const Context& context) {
  return MultilevelFit(problem, start, settings, context).run();
}

}  // namespace bayeslogit
