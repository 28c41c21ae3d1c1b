#include "bayeslogit/fit/ladder.hpp"

#include <algorithm>

#include "bayeslogit/base/fail.hpp"

namespace bayeslogit {
namespace {

constexpr double usual_sweeps = 10;
// The errors are estimates, so a method is accepted only somewhat inside the promise.
constexpr double share_of_promise = 0.8;

bool keeps_promise(const Accuracy& errors) { return errors.relative_to(promised_accuracy) < share_of_promise; }

}  // namespace

ProblemTraits traits_of(const Problem& problem) {
  return {problem.likelihood.binomial() != nullptr, problem.prior.is_proper(), problem.prior.is_normal()};
}

void MethodLadder::run_ep() { ep_ = ep_posterior(problem_, laplace_, context_); }

void MethodLadder::try_ep(double cycles) {
  const double affordable = cycles / ep_sweep_cycles(problem_.rows.shape(), problem_.rows.row_count());
  if (ep_ || affordable < usual_sweeps || why_unsupported(traits_of(problem_), Method::ep)) return;
  const auto sweeps = static_cast<int>(std::min<double>(2 * affordable, most_ep_sweeps));
  if (sweeps <= failed_sweeps_) return;
  try {
    ep_ = ep_posterior(problem_, laplace_, context_, sweeps);
  } catch (const Failure& error) {
    if (error.fault() != Fault::fit) throw;
    failed_sweeps_ = sweeps;
  }
}

const Assessment& MethodLadder::assess(Assessment::Care care) {
  if (assessment_) return *assessment_;
  context_.report("checking", 0);
  Assessment& assessment = assessment_.emplace(problem_, laplace_, quantities_, context_);
  try_ep(assessment.worth_of_ep());
  if (ep_) assessment.use_ep(*ep_);
  assessment.sample_if_in_doubt(care);
  return assessment;
}

MethodChoice MethodLadder::choose(const MethodLimits& limits) {
  const Assessment& assessment = assess(Assessment::Care::choice);
  // A flat prior asks for maximum likelihood, which no other method gives.
  if (!problem_.prior.is_proper()) return {};
  if (assessment.is_complete() && keeps_promise(assessment.laplace_errors())) return {};
  if (!ep_) {
    try_ep(limits.cycles);
    if (ep_) {
      assessment_->use_ep(*ep_);
      assessment_->sample_if_in_doubt(Assessment::Care::choice);
    }
  }
  const Method best = ep_ ? Method::ep : Method::laplace;
  const Accuracy errors = assessment.ep_errors().value_or(assessment.laplace_errors());
  if (assessment.is_complete() && keeps_promise(errors)) return {best};

  const double cycles = sampling_cycles(problem_.rows.shape(), problem_.rows.row_count(), errors.evidence_error);
  if (limits.furthest == Method::sample && cycles <= limits.cycles) return {Method::sample};
  if (errors.relative_to(promised_accuracy) < 1) return {best};
  const bool ep_is_untried = !ep_ && failed_sweeps_ == 0 && !why_unsupported(traits_of(problem_), Method::ep);
  return {best, Shortfall{errors, ep_is_untried ? Method::ep : Method::sample}};
}

}  // namespace bayeslogit
