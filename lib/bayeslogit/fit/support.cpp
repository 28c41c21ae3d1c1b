#include "bayeslogit/fit/support.hpp"

#include "bayeslogit/base/fail.hpp"

namespace bayeslogit {
namespace {

std::optional<Message> why_no_update(const ProblemTraits& problem, Method method) {
  if (method == Method::sample)
    return message("update takes {}, ep or auto: draws cannot be carried on.", option::method("laplace"));
  if (problem.forget == 1 && !problem.proper_prior)
    return message("under a flat prior {} leaves nothing. Use train.", option::forget("1"));
  if (problem.forget > 0 && problem.proper_prior && !problem.normal_prior) {
    return message(
        "{} falls back on a normal prior, and this model's is a Student-t. Train it under the default prior.",
        option::forget);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Message> why_unsupported(const ProblemTraits& problem, Method method) {
  if (!problem.proper_prior && method != Method::laplace && method != Method::automatic) {
    return message("{} is maximum likelihood, and goes with {} only.", option::prior("flat"),
                   option::method("laplace"));
  }
  if (method == Method::ep && !problem.binomial)
    return message("{} needs a binary outcome. Use {}.", option::method("ep"), option::method("sample"));
  if (problem.is_update) return why_no_update(problem, method);
  if (method == Method::ep && !problem.normal_prior) {
    return message("{} needs a normal prior. Under a Student-t, use {}.", option::method("ep"),
                   option::method("sample"));
  }
  if (problem.learns_common_scale && problem.proper_prior && !problem.normal_prior) {
    return message("{} needs the default prior, not a Student-t. Give the scale as a number.",
                   option::prior_scale("learn"));
  }
  return std::nullopt;
}

void require_supported(const ProblemTraits& problem, Method method) {
  if (std::optional<Message> reason = why_unsupported(problem, method)) throw Failure(Fault::usage, std::move(*reason));
}

}  // namespace bayeslogit
