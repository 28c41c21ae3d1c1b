// The methods for a model with group terms. Each integrates over the sds.
#include <cmath>
#include "bayeslogit/base/fail.hpp"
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
          std::max({from_variance, std::min(shift / 4, 0.1), ep.is_rough ? 0.2 : 0}),
          0.01 * size + ep.unshared * (1 + size) / 2 + from_variance};
}

class GroupLadder : public Ladder {
 public:
  GroupLadder(const Problem& problem, Vector start, const FitSettings& settings, const Context& context)
      : source_(problem.rows),
        terms_(*problem.groups),
        seed_(settings.seed),
        context_(context),
        start_(std::move(start)),
        prior_(problem.prior),
        quantities_(settings.checks ? settings.checks->quantities : identity_map(start_.size())),
        rows_(problem.rows, terms_.columns, ranges_for(terms_)),
        layout_(rows_),
        hyperprior_(terms_.priors),
        carried_(terms_.earlier ? std::optional(carry_batches(*terms_.earlier, rows_)) : std::nullopt),
        problem_{rows_, carried_ ? carried_->pattern : pattern_for(rows_, rows_.places()), problem.likelihood, prior_,
                 carried_ ? &carried_->likelihood : nullptr} {
    fit_laplace();
  }

  const Prior& prior() const override { return prior_; }
  const Approximation& laplace() const override { return laplace_; }
  Vector mean_shift() const override { return Vector::Zero(start_.size()); }
  double resolution() const override { return 0.02; }

  void refit(Prior prior, const Approximation* /*known*/) override {
    prior_ = std::move(prior);
    start_ = laplace_.gaussian.mean;
    fit_laplace();
  }

  Accuracy laplace_check() override { return prior_.is_normal() ? laplace_errors() : unknown_accuracy; }
  Accuracy promise() const override { return {0.25, 0.2, HUGE_VAL}; }

  std::optional<double> cycles_for(Method method) override {
    if (method == Method::sample) return carried_ ? std::nullopt : std::optional(group_sampling_cycles(problem_));
    const bool has_ep = problem_.likelihood.binomial() && prior_.is_normal();
    return method == (has_ep ? Method::ep : Method::laplace) ? std::optional(0.0) : std::nullopt;
  }

  std::optional<Accuracy> attempt(Method method, double /*cycles*/) override {
    return method == Method::ep ? errors_of_ep(by_ep()) : laplace_check();
  }

  Fit fit(Method method) override {
    const NestedApproximation& own = approximation_for(method);
    Fit fit{{own.fixed, {}, std::make_shared<GroupPosterior>(own.posterior)},
            own.log_evidence,
            own.iterations,
            laplace_,
            method};
    fit.log_likelihood = log_likelihood(own);
    if (method != Method::sample) return fit;
    SampledGroups sampled =
        sample_groups(problem_, hyperprior_, own, quantities_, seed_, most_sampling_cycles, context_);
    fit.posterior = std::move(sampled.fixed);
    fit.posterior.groups = std::make_shared<GroupPosterior>(std::move(sampled.posterior));
    fit.log_evidence = sampled.log_evidence.value_or(fit.log_evidence);
    fit.sampling = sampled.summary;
    return fit;
  }

  FitChecks check(const Fit& fit, const CheckSettings& settings) override {
    FitChecks checks{.mean_shift = mean_shift(), .is_complete = prior_.is_normal()};
    if (!settings.scores_only) checks.laplace = laplace_errors();
    if (!settings.scores_only && fit.method == Method::ep) checks.refined = errors_of_ep(by_ep());
    ConditionalFit& typical = approximation_for(fit.method).typical;
    if (!problem_.likelihood.binomial()) {
      checks.left_out = leave_class_row_out(source_, problem_, typical, settings.keep, context_);
      return checks;
    }
    if (fit.method == Method::laplace) add_laplace_sites(problem_, layout_, typical);
    checks.left_out = leave_row_out(source_, problem_, layout_, typical, settings.keep, context_);
    if (settings.scores_only) return checks;
    const Gaussian gaussian{typical.mean, typical.covariance};
    checks.pairs = leave_pair_out(rows_, gaussian, RowMarginals(rows_, gaussian, context_),
                                  site_cavities(layout_, typical), context_);
    // In an update, the earlier rows of a level cannot be left out.
    if (!carried_) checks.new_levels = {rows_.order().front(), leave_group_out(problem_, layout_, typical, context_)};
    return checks;
  }

 private:
  void fit_laplace() {
    by_laplace_ = approximate(ConditionalMethod::laplace, prior_);
    laplace_ = {by_laplace_.fixed, by_laplace_.log_evidence, by_laplace_.iterations};
  }

  // EP needs a normal prior. Under another, it serves as a start for sampling and as a check.
  NestedApproximation& by_ep() {
    if (!by_ep_) by_ep_ = approximate(ConditionalMethod::ep, prior_.as_normal());
    return *by_ep_;
  }

  NestedApproximation& approximation_for(Method method) {
    return method == Method::laplace || !problem_.likelihood.binomial() ? by_laplace_ : by_ep();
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

  Accuracy laplace_errors() {
    if (laplace_errors_) return *laplace_errors_;
    context_.report("checking", 0);
    if (problem_.likelihood.binomial()) {
      const PosteriorMoments own =
          moments_of(prior_.is_normal() ? by_laplace_ : approximate(ConditionalMethod::laplace, prior_.as_normal()),
                     quantities_, context_);
      laplace_errors_ = own.errors_against(moments_of(by_ep(), quantities_, context_));
    } else {
      laplace_errors_ = errors_of_nested_laplace(problem_, hyperprior_, by_laplace_, quantities_, context_);
    }
    if (by_laplace_.is_rough) laplace_errors_->sd_error = std::max(laplace_errors_->sd_error, promise().sd_error);
    return *laplace_errors_;
  }

  double log_likelihood(const NestedApproximation& own) const {
    if (carried_) return problem_.likelihood.at(rows_, own.posterior.mean, Derivatives::first, context_).value;
    // With the levels integrated out: likelihood = evidence × posterior / prior, at the mean of the fixed effects and
    // θ.
    const double given_theta = own.log_evidence + own.fixed.log_peak() -
                               (&own == &by_laplace_ ? prior_ : prior_.as_normal()).log_density(own.fixed.mean);
    if (hyperprior_.size() == 0) return given_theta;
    const Vector theta = own.theta_draws.rowwise().mean();
    return given_theta + gaussian_with(theta, covariance_of_columns(own.theta_draws), context_).log_peak() -
           hyperprior_.log_density(theta);
  }

  const RowSource& source_;
  const GroupTerms& terms_;
  std::uint64_t seed_;
  const Context& context_;
  Vector start_;
  Prior prior_;
  LinearMap quantities_;
  GroupedRows rows_;
  SiteLayout layout_;
  Hyperprior hyperprior_;
  std::optional<CarriedBatches> carried_;
  MultilevelProblem problem_;
  NestedApproximation by_laplace_;
  Approximation laplace_;
  std::optional<NestedApproximation> by_ep_;
  std::optional<Accuracy> laplace_errors_;
};

}  // namespace

std::unique_ptr<Ladder> group_ladder(const Problem& problem, Vector start, const FitSettings& settings,
                                     const Context& context) {
  return std::make_unique<GroupLadder>(problem, std::move(start), settings, context);
}

}  // namespace bayeslogit
