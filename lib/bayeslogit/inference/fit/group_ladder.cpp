// The methods for a model with group terms. Each integrates over the sds. Laplace is corrected by quadrature over each
// level of the finest term, which is closer than EP would be, and so also answers a request for that.
#include "bayeslogit/inference/diagnostics/posterior_moments.hpp"
#include "bayeslogit/inference/fit/ladder.hpp"
#include "bayeslogit/inference/multilevel/group_terms.hpp"
#include "bayeslogit/inference/multilevel/leave_group_out.hpp"
#include "bayeslogit/inference/multilevel/levels/summarising.hpp"
#include "bayeslogit/inference/multilevel/levels/tabulation.hpp"
#include "bayeslogit/inference/multilevel/sampling/chains.hpp"

namespace bayeslogit {
namespace {

constexpr double most_sampling_cycles = 10 * cycles_per_minute;
constexpr int finest_refinement = 2;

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
    if (spreads.row(i).maxCoeff() - spreads.row(i).minCoeff() <= 1e-9 * std::abs(spreads(i, 0))) continue;
    for (Vector* vector : {&moments.means, &moments.sds}) vector->conservativeResize(vector->size() + 1);
    moments.means.tail(1)[0] = spreads.row(i).mean();
    moments.sds.tail(1)[0] = sds[i];
  }
  return moments;
}

// Users read a level's interval too. The skew that parts its mean from its mode moves an end of that about as far
// again.
double largest_level_shift(const GroupPosterior& laplace, const GroupPosterior& exact, const Context& context) {
  const SelectedInverse inverse(exact.covariance, context);
  const Matrix root = exact.root_of_spread_uncertainty();
  double largest = 0;
  for (Index i = 0; i < exact.group_size(); ++i) {
    largest = std::max(largest, 2 * std::abs(laplace.mean[i] - exact.mean[i]) /
                                    std::sqrt(inverse.at(i, i) + root.row(i).squaredNorm()));
  }
  return largest;
}

class GroupLadder : public Ladder {
 public:
  GroupLadder(const Problem& problem, const Vector& start, const FitSettings& settings, const Context& context)
      : source_(problem.rows),
        terms_(*problem.groups),
        seed_(settings.seed),
        for_evidence_(settings.for_evidence),
        context_(context),
        prior_(problem.prior),
        rows_(problem.rows, terms_.columns, ranges_for(terms_)),
        merged_rows_(rows_.merged()),
        hyperprior_(terms_.priors),
        carried_(terms_.earlier ? std::optional(carry_batches(*terms_.earlier, rows_)) : std::nullopt),
        problem_{merged_rows_ ? *merged_rows_ : rows_,
                 carried_ ? carried_->pattern : pattern_for(rows_, rows_.places()), problem.likelihood, prior_,
                 carried_ ? &carried_->likelihood : nullptr},
        request_{{},
                 terms_.start ? hyperprior_.theta_of(*terms_.start) : hyperprior_.start(),
                 carried_ ? carried_->start : Vector::Zero(problem_.pattern->size),
                 settings.checks ? settings.checks->quantities : identity_map(start.size()),
                 for_evidence_} {
    request_.weights.tail(start.size()) = start;
    if (!carried_) return;
    request_.theta = hyperprior_.theta_of(terms_.earlier->posterior.covariances);
    hyperprior_.replace_density(carried_log_density(problem_, hyperprior_, *terms_.earlier, request_.weights, context));
  }

  const Prior& prior() const override { return prior_; }
  const Approximation& laplace() const override {
    by_laplace();
    return laplace_;
  }
  Vector mean_shift() const override { return Vector::Zero(rows_.fixed_size()); }
  double resolution() const override { return 0.02; }

  void refit(Prior prior, const Approximation* /*known*/) override {
    prior_ = std::move(prior);
    by_laplace_.reset();
  }

  Accuracy laplace_check() override { return prior_.is_normal() ? laplace_errors() : unknown_accuracy; }
  Accuracy promise() const override { return {0.15, 0.1, 0.4}; }

  // Laplace's check is the corrected fit, so the choice never stops short of that.
  std::optional<double> cycles_for(Method method) override {
    if (method == Method::sample) return carried_ ? std::nullopt : std::optional(group_sampling_cycles(problem_));
    return method == Method::corrected ? std::optional(0.0) : std::nullopt;
  }

  std::optional<Accuracy> attempt(Method /*method*/, double /*cycles*/) override {
    return prior_.is_normal() ? std::optional(corrected().errors) : std::nullopt;
  }

  Fit fit(Method method) override {
    if (method == Method::ep) method = Method::corrected;
    if (!for_evidence_) by_laplace();
    const NestedApproximation& own = approximation_for(method);
    Fit fit{{own.fixed},
            own.log_evidence,
            own.iterations,
            for_evidence_ ? Approximation{own.fixed, own.log_evidence} : laplace_,
            method};
    fit.log_likelihood = log_likelihood(own, method == Method::laplace ? prior_ : prior_.as_normal());
    GroupPosterior posterior = own.posterior;
    std::optional<DrawSums> sums;
    if (method == Method::sample) {
      SampledGroups sampled =
          sample_groups(problem_, hyperprior_, own, request_.quantities, seed_, most_sampling_cycles, context_);
      fit.posterior = std::move(sampled.fixed);
      posterior = std::move(sampled.posterior);
      fit.log_evidence = sampled.log_evidence.value_or(fit.log_evidence);
      fit.sampling = sampled.summary;
      sums.emplace(std::move(sampled.sums));
    }
    if (method != Method::laplace && posterior.draws.cols() == 0 && !for_evidence_) {
      tabulate_levels(problem_, carried_ ? &*terms_.earlier : nullptr, carried_ ? &*carried_ : nullptr, posterior,
                      context_);
      if (sums) sums->set_third_cumulants(posterior);
    }
    posterior.choose_new_level_spreads();
    if (!for_evidence_) posterior.summary = summarise_rows(problem_, own.typical, context_);
    fit.posterior.groups = std::make_shared<GroupPosterior>(std::move(posterior));
    return fit;
  }

  FitChecks check(const Fit& fit, const CheckSettings& settings) override {
    FitChecks checks{.mean_shift = mean_shift(), .is_complete = prior_.is_normal()};
    if (!settings.scores_only) checks.laplace = laplace_errors();
    if (fit.method == Method::corrected) checks.refined = corrected().errors;
    if (fit.method != Method::laplace) by_laplace_.reset();  // to make room
    const MultilevelProblem by_row = problem_with(rows_, prior_);
    const ConditionalFit& fitted = approximation_for(fit.method).typical;
    std::optional<ConditionalFit> unmerged;  // quadrature gives each row terms of its own
    if (merged_rows_ && fit.method != Method::laplace && problem_.likelihood.tilting()) {
      unmerged = fit_conditional(problem_with(rows_, prior_.as_normal()), {true, refinement_ - 1}, fitted.covariances,
                                 {fitted.mean, fitted.level_precisions}, 1e-2, context_);
    }
    const ConditionalFit& typical = unmerged ? *unmerged : fitted;
    if (!problem_.likelihood.tilting()) {
      checks.left_out = leave_class_row_out(source_, by_row, typical, settings.keep, context_);
      return checks;
    }
    const RowSites sites(by_row, typical, context_);
    checks.left_out = sites.leave_row_out(source_, settings.keep, context_);
    if (settings.scores_only) return checks;
    const Gaussian gaussian{typical.mean, typical.covariance};
    checks.pairs = leave_pair_out(rows_, gaussian, RowMarginals(rows_, gaussian, context_), sites.cavities(), context_);
    // In an update, the earlier rows of a level cannot be left out.
    if (!carried_) checks.new_levels = {rows_.order().front(), leave_group_out(by_row, sites, typical, context_)};
    return checks;
  }

 private:
  MultilevelProblem problem_with(const GroupedRows& rows, const Prior& prior) const {
    return {rows, problem_.pattern, problem_.likelihood, prior, problem_.carried};
  }

  // Each starts where the last one ended.
  NestedApproximation approximate(const ConditionalMethod& method, const Prior& prior) const {
    request_.method = method;
    NestedApproximation found = approximate_nested(problem_with(problem_.rows, prior), hyperprior_, request_, context_);
    if (problem_.summary()) found.log_evidence -= log_mass_of_summary(prior);
    request_.theta = found.theta_draws.rowwise().mean();
    request_.weights = found.typical.mean;
    return found;
  }

  // The new rows' evidence is that of all the rows over that of the earlier ones, by the same method.
  double log_mass_of_summary(const Prior& prior) const {
    const GroupedRows none(rows_, RowSummary());
    const NestedRequest request{request_.method, hyperprior_.theta_of(terms_.earlier->posterior.covariances),
                                carried_->start, request_.quantities, true};
    return approximate_nested(problem_with(none, prior), hyperprior_, request, context_).log_evidence;
  }

  const NestedApproximation& by_laplace() const {
    if (by_laplace_) return *by_laplace_;
    by_laplace_ = approximate({}, prior_);
    laplace_ = {by_laplace_->fixed, by_laplace_->log_evidence, by_laplace_->iterations};
    return *by_laplace_;
  }

  // It needs a normal prior. Under another, it serves as a start for sampling and as a check.
  const NestedApproximation& corrected() {
    for (; !corrected_ || (corrected_->needs_finer_rule && refinement_ <= finest_refinement); ++refinement_) {
      corrected_.reset();
      corrected_ = approximate({true, refinement_}, prior_.as_normal());
    }
    return *corrected_;
  }

  const NestedApproximation& approximation_for(Method method) {
    return method == Method::laplace ? by_laplace() : corrected();
  }

  Accuracy laplace_errors() {
    if (laplace_errors_) return *laplace_errors_;
    std::optional<NestedApproximation> normal;
    const NestedApproximation& own =
        prior_.is_normal() ? by_laplace() : normal.emplace(approximate({}, prior_.as_normal()));
    const NestedApproximation& exact = corrected();
    Accuracy errors =
        moments_of(own, request_.quantities, context_).errors_against(moments_of(exact, request_.quantities, context_));
    errors.shift = std::max(errors.shift, largest_level_shift(own.posterior, exact.posterior, context_));
    // Laplace has every error that the corrected fit has.
    return *(laplace_errors_ = {std::max(errors.shift, exact.errors.shift),
                                std::max(errors.sd_error, exact.errors.sd_error),
                                std::max(errors.evidence_error, exact.errors.evidence_error)});
  }

  double log_likelihood(const NestedApproximation& own, const Prior& prior) const {
    if (carried_) return problem_.likelihood.at(rows_, own.posterior.mean, Derivatives::first, context_).value;
    // With the levels integrated out: likelihood = evidence × posterior / prior, at the mean of the fixed effects and
    // θ.
    const double given_theta = own.log_evidence + own.fixed.log_peak() - prior.log_density(own.fixed.mean);
    if (hyperprior_.size() == 0) return given_theta;
    const Vector theta = own.theta_draws.rowwise().mean();
    return given_theta + gaussian_with(theta, covariance_of_columns(own.theta_draws), context_).log_peak() -
           hyperprior_.log_density(theta);
  }

  const RowSource& source_;
  const GroupTerms& terms_;
  std::uint64_t seed_;
  bool for_evidence_;
  const Context& context_;
  Prior prior_;
  GroupedRows rows_;
  std::unique_ptr<const GroupedRows> merged_rows_;  // they serve for all but cross-validation
  Hyperprior hyperprior_;
  std::optional<CarriedBatches> carried_;
  MultilevelProblem problem_;
  // Each approximation is made when it is first needed.
  mutable NestedRequest request_;
  mutable std::optional<NestedApproximation> by_laplace_;
  mutable Approximation laplace_;
  std::optional<NestedApproximation> corrected_;
  int refinement_ = 0;
  std::optional<Accuracy> laplace_errors_;
};

}  // namespace

std::unique_ptr<Ladder> group_ladder(const Problem& problem, const Vector& start, const FitSettings& settings,
                                     const Context& context) {
  return std::make_unique<GroupLadder>(problem, start, settings, context);
}

}  // namespace bayeslogit
