// The methods for a model without group terms.
#include <algorithm>

#include "bayeslogit/inference/diagnostics/expansion.hpp"
#include "bayeslogit/inference/diagnostics/gradient_probes.hpp"
#include "bayeslogit/inference/diagnostics/leave_one_out.hpp"
#include "bayeslogit/inference/diagnostics/outcomes_left_out.hpp"
#include "bayeslogit/inference/fit/assessment.hpp"
#include "bayeslogit/inference/fit/ladder.hpp"
#include "bayeslogit/inference/laplace/mode_search.hpp"
#include "bayeslogit/inference/multilevel/group_posterior.hpp"
#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit {
namespace {

constexpr double usual_sweeps = 10;

// Sampling that nobody asked for stops once its noise is well inside the promise.
SamplingTarget sampling_target(const FitSettings& settings) {
  if (settings.method != Method::automatic || settings.limits.aim == Aim::promise) return {};
  return settings.limits.aim == Aim::good ? SamplingTarget{2000, 0.02} : SamplingTarget{500, 0.035};
}

// The gap between two thresholds is about Gamma(n + 1, λ) if its grade has the weight n. Laplace's Gaussian has the
// mean n/λ and the variance n/λ², which is far too narrow to sample from when n is a small fraction. This adds the
// missing 1/λ and 1/λ², and lets the other weights follow the gap.
Gaussian with_light_grades_widened(const Gaussian& laplace, Index thresholds, const Context& context) {
  Matrix moves(laplace.size(), 0);
  for (Index k = laplace.size() - thresholds; k < laplace.size(); ++k) {
    Vector gap = Vector::Unit(laplace.size(), k);
    if (k > laplace.size() - thresholds) gap[k - 1] = -1;
    const Vector move = laplace.covariance->solve(gap) / gap.dot(laplace.mean);
    if (gap.dot(move) < 2 * gap.dot(laplace.mean)) continue;  // n > ½
    moves.conservativeResize(laplace.size(), moves.cols() + 1);
    moves.rightCols(1) = move;
  }
  if (moves.cols() == 0) return laplace;
  return gaussian_with(laplace.mean + moves.rowwise().sum(),
                       laplace.covariance->matrix(context) + product(moves, moves.transpose()), context);
}

class FlatLadder : public Ladder {
 public:
  FlatLadder(const Problem& problem, Start start, const FitSettings& settings, const Context& context)
      : prior_(problem.prior),
        problem_{problem.rows, problem.likelihood, prior_},
        laplace_(std::holds_alternative<Approximation>(start)
                     ? std::get<Approximation>(std::move(start))
                     : laplace_posterior(problem, std::get<Vector>(std::move(start)), context)),
        quantities_(settings.checks ? settings.checks->quantities : identity_map(laplace_.gaussian.size())),
        seed_(settings.seed),
        target_(sampling_target(settings)),
        care_of_choice_(settings.limits.aim == Aim::evidence ? Assessment::Care::verdict : Assessment::Care::choice),
        context_(context) {}

  const Prior& prior() const override { return prior_; }
  const Approximation& laplace() const override { return laplace_; }
  double resolution() const override { return 1e-5; }

  void refit(Prior prior, const Approximation* known) override {
    prior_ = std::move(prior);
    laplace_ = known ? *known : laplace_posterior(problem_, laplace_.gaussian.mean, context_);
  }

  Vector mean_shift() const override {
    const Gaussian& q = laplace_.gaussian;
    if (!problem_.likelihood.tilting()) return mean_shift_by_gradients(problem_, q, context_);
    return RowMarginals(problem_.rows, q, context_, problem_.likelihood.tilting()).mean_shift();
  }

  Accuracy laplace_check() override {
    assess(Assessment::Care::verdict);
    return assessment_.is_complete() ? assessment_.laplace_check() : unknown_accuracy;
  }

  Accuracy promise() const override { return promised_accuracy; }

  std::optional<double> cycles_for(Method method) override {
    if (why_unsupported(traits_of(problem_), method)) return std::nullopt;
    if (method == Method::ep && !ep_) return usual_sweeps * sweep_cycles();
    if (method != Method::sample) return 0;
    // EP's evidence can be exact while the posterior is far from its Gaussian, as Laplace's error then shows.
    const double of_laplace = assessment_.laplace_errors().evidence_error;
    const double mismatch = ep_ ? std::max(assessment_.ep_errors().evidence_error, of_laplace / 2) : of_laplace;
    return sampling_cycles(problem_.rows.shape(), problem_.rows.row_count(), mismatch);
  }

  std::optional<Accuracy> attempt(Method method, double cycles) override {
    if (method == Method::ep) try_ep(cycles);
    if (method == Method::corrected) assessment_.sharpen();
    if (method == Method::ep ? !ep_ : method == Method::corrected && !assessment_.about_mode().converges())
      return std::nullopt;
    assess(care_of_choice_);
    return assessment_.is_complete() ? errors_of(method) : unknown_accuracy;
  }

  Fit fit(Method method) override {
    Fit fit{{laplace_.gaussian}, laplace_.log_normaliser, laplace_.iterations, laplace_, method};
    if (method == Method::laplace) return fit;
    if (method == Method::corrected) return corrected(std::move(fit));
    if (method == Method::ep && !ep_) ep_ = ep_posterior(problem_, laplace_.gaussian, context_);
    // Sampling is exact from any start, so it goes on without EP where that is unsupported or fails.
    try_ep(HUGE_VAL);
    if (ep_) {
      fit.posterior.gaussian = ep_->approximation.gaussian;
      fit.iterations += ep_->approximation.iterations;
    }
    if (method == Method::ep) {
      const ExpandedGaussian& own = about_ep();
      fit.log_evidence = (own.converges() ? own.expansion->moments : own.moments).log_evidence;
      return fit;
    }
    context_.report("sampling", 0);
    const Index thresholds = problem_.likelihood.ordered_thresholds(problem_.rows.shape());
    const Gaussian start = with_light_grades_widened(fit.posterior.gaussian, thresholds, context_);
    SampledPosterior sampled = sample_posterior(problem_, start, seed_, context_, SamplingRoute::automatic, target_);
    fit.posterior = {std::move(sampled.moments), std::move(sampled.draws)};
    fit.log_evidence = sampled.log_evidence;
    fit.sampling = sampled.summary;
    return fit;
  }

  FitChecks check(const Fit& fit, const CheckSettings& settings) override {
    FitChecks checks;
    if (!settings.scores_only) {
      const bool is_refined = fit.method == Method::corrected || fit.method == Method::ep;
      assess(is_refined ? Assessment::Care::choice : Assessment::Care::verdict);
      checks.mean_shift = assessment_.mean_shift();
      checks.laplace = assessment_.laplace_check();
      if (is_refined) checks.refined = errors_of(fit.method);
      checks.is_complete = assessment_.is_complete();
    }
    if (problem_.likelihood.tilting()) {
      leave_out(fit, settings, checks);
    } else {
      checks.left_out = leave_one_out(problem_.rows, problem_.likelihood, fit.posterior, laplace_.gaussian.mean,
                                      context_, settings.keep);
    }
    return checks;
  }

 private:
  double sweep_cycles() const { return ep_sweep_cycles(problem_.rows.shape(), problem_.rows.row_count()); }

  // Goes without EP if it is unsupported, fails, or would take more than these cycles.
  void try_ep(double cycles) {
    const double affordable = cycles / sweep_cycles();
    if (ep_ || affordable < usual_sweeps || why_unsupported(traits_of(problem_), Method::ep)) return;
    const auto sweeps = static_cast<int>(std::min<double>(2 * affordable, EpOptions().most_sweeps));
    if (sweeps <= failed_sweeps_) return;
    try {
      ep_ = ep_posterior(problem_, laplace_.gaussian, context_, {.most_sweeps = sweeps});
    } catch (const Failure& error) {
      if (error.fault() != Fault::fit) throw;
      failed_sweeps_ = sweeps;
    }
  }

  const ExpandedGaussian& about_ep() {
    if (!assessment_.about_ep()) assessment_.use_ep(*ep_);
    return *assessment_.about_ep();
  }

  void assess(Assessment::Care care) {
    try_ep(assessment_.worth_of_ep());
    if (ep_) about_ep();
    assessment_.sample_if_in_doubt(care);
  }

  Accuracy errors_of(Method method) {
    if (method == Method::laplace) return assessment_.laplace_errors();
    return method == Method::corrected ? assessment_.corrected_errors() : assessment_.ep_errors();
  }

  // Laplace's A, with the mean and the evidence of the expansion.
  Fit corrected(Fit fit) {
    assessment_.sharpen();
    const ExpandedGaussian& own = assessment_.about_mode();
    if (!own.converges()) {
      fail(Fault::fit,
           "the posterior is too far from a Gaussian for {}: the series that corrects Laplace does not converge. Use "
           "{}.",
           Option{"method", "corrected"}, Option{"method", "auto"});
    }
    fit.posterior.gaussian.mean += own.expansion->mean_shift;
    fit.log_evidence = own.expansion->moments.log_evidence;
    return fit;
  }

  // Rows are left out of EP's Gaussian where the fit has one, else out of the draws, else out of Laplace's Gaussian.
  // Pairs always leave a Gaussian.
  void leave_out(const Fit& fit, const CheckSettings& settings, FitChecks& checks) {
    const RowSource& rows = problem_.rows;
    const Tilting& likelihood = *problem_.likelihood.tilting();
    const bool by_ep = ep_ && fit.method >= Method::ep;
    const Gaussian& gaussian = by_ep ? ep_->approximation.gaussian : laplace_.gaussian;
    const CavityRule cavities = by_ep ? ep_->cavities : laplace_cavities(likelihood);
    std::optional<RowMarginals> own;
    const bool is_expanded = !settings.scores_only || fit.method == Method::corrected || fit.method == Method::ep;
    const RowMarginals& marginals = is_expanded ? *(by_ep ? about_ep() : assessment_.about_mode()).marginals
                                                : own.emplace(rows, gaussian, context_);
    if (!by_ep && fit.posterior.has_draws()) {
      checks.left_out = left_out_from_draws(rows, problem_.likelihood, fit.posterior.draws, context_, settings.keep);
    } else {
      const CavityRule about_mean = fit.method == Method::corrected
                                        ? corrected_cavities(likelihood, fit.posterior.gaussian.mean - gaussian.mean,
                                                             fit.log_evidence - laplace_.log_normaliser)
                                        : cavities;
      checks.left_out = left_out_from_cavities(rows, likelihood, marginals, about_mean, context_, settings.keep);
    }
    if (!settings.scores_only) checks.pairs = leave_pair_out(rows, gaussian, marginals, cavities, context_);
  }

  Prior prior_;
  Problem problem_;
  Approximation laplace_;
  LinearMap quantities_;
  std::uint64_t seed_;
  SamplingTarget target_;
  Assessment::Care care_of_choice_;  // less for refits, which are many, and whose sds nobody reads
  const Context& context_;
  Assessment assessment_{problem_, laplace_, quantities_, context_};
  std::optional<EpPosterior> ep_;
  int failed_sweeps_ = 0;
};

}  // namespace

std::unique_ptr<Ladder> flat_ladder(const Problem& problem, Start start, const FitSettings& settings,
                                    const Context& context) {
  return std::make_unique<FlatLadder>(problem, std::move(start), settings, context);
}

}  // namespace bayeslogit
