#include "bayeslogit/inference/fit/ladder.hpp"

namespace bayeslogit {
namespace {

// The errors are estimates, so a method is accepted only somewhat inside the promise.
constexpr double share_of_promise = 0.8;
constexpr double cycles_to_improve_on_good = cycles_per_minute / 120;

}  // namespace

ProblemTraits traits_of(const Problem& problem) {
  return {.likelihood = &problem.likelihood,
          .proper_prior = problem.prior.is_proper(),
          .normal_prior = problem.prior.is_normal(),
          .has_groups = problem.groups != nullptr};
}

MethodChoice climb(Ladder& ladder, const MethodLimits& limits) {
  // A flat prior asks for maximum likelihood, which no other method gives.
  if (!ladder.prior().is_proper()) return {};
  if (limits.aim == Aim::good && ladder.laplace_check().is_good()) return {};
  Accuracy promise = ladder.promise();
  if (limits.aim == Aim::evidence) promise.sd_error = HUGE_VAL;

  Method best = Method::laplace;
  Accuracy errors = unknown_accuracy;
  const auto is_good_enough = [&] {
    return limits.aim != Aim::promise && errors.relative_to(tolerated_errors(best)) < 1;
  };
  std::optional<Method> next;
  for (const Method method : {Method::laplace, Method::corrected, Method::ep, Method::sample}) {
    if (method < limits.first) continue;
    const std::optional<double> cycles = ladder.cycles_for(method);
    if (!cycles) continue;
    const double allowed = is_good_enough() ? std::min(limits.cycles, cycles_to_improve_on_good) : limits.cycles;
    if (method > limits.furthest || *cycles > allowed) {
      next = next.value_or(method);
      continue;
    }
    if (method == Method::sample) return {method};
    const std::optional<Accuracy> found = ladder.attempt(method, allowed);
    if (!found) continue;
    if (found->relative_to(promise) < share_of_promise) return {method};
    // Laplace's errors are the first to be measured, and by the roughest estimate, so any later figure replaces them.
    best = method;
    errors = *found;
  }
  if (errors.relative_to(promise) < 1 || is_good_enough()) return {best};
  return {best, Shortfall{errors, next, limits.aim == Aim::promise ? promise : tolerated_errors(best)}};
}

}  // namespace bayeslogit
