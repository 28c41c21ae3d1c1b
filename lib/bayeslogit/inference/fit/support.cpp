#include "bayeslogit/inference/fit/support.hpp"

#include "bayeslogit/inference/likelihood/likelihood.hpp"
#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit {
namespace {

bool has_sets(const ProblemTraits& problem) { return problem.likelihood && !problem.likelihood->by_row(); }
bool can_tilt(const ProblemTraits& problem) { return !problem.likelihood || problem.likelihood->tilting(); }

std::optional<Message> why_no_update(const ProblemTraits& problem, Method method) {
  if (method == Method::sample && problem.has_groups)
    return message("an update of a model with group terms cannot sample. Use {}.", Option{"method", "auto"});
  if (problem.forget == 1 && !problem.proper_prior)
    return message("under a flat prior {} leaves nothing. Use train.", Option{"forget", "1"});
  if (problem.forget > 0 && problem.proper_prior && !problem.normal_prior) {
    return message(
        "{} falls back on a normal prior, and this model's is a Student-t. Train it under the default prior.",
        Option{"forget"});
  }
  return std::nullopt;
}

std::optional<Message> why_no_groups(const ProblemTraits& problem) {
  if (!problem.proper_prior)
    return message(
        "{} does not go with group terms, whose sds need a prior. Leave it out, or give a wide one such as {}.",
        Option{"prior", "flat"}, Option{"prior", "normal(0,10)"});
  if (problem.on_several_ranks)
    return message("group terms cannot be fitted under MPI. Run `bayeslogit train` on one machine.");
  if (problem.is_search)
    return message("{} does not work with group terms. {} tests each term, and compares models that you name.",
                   Option{"search"}, Option::command("evidence"));
  return std::nullopt;
}

std::optional<Message> why_not_for_outcome(const ProblemTraits& problem) {
  if (problem.has_groups && has_sets(problem))
    return message(
        "group terms do not go with {}, whose likelihood already removes each stratum's own effect. Use one of the "
        "two.",
        Option{"strata"});
  if (problem.has_groups && problem.likelihood && !problem.likelihood->row_term_model())
    return message(
        "group terms do not go with {}. Write the column as an ordinary term, or if the classes have an order use {}.",
        Option{"family", problem.family}, Option{"family", "ordinal"});
  if (has_sets(problem) && problem.on_several_ranks)
    return message("{} cannot be fitted under MPI. Run `bayeslogit train` on one machine.", Option{"strata"});
  if (has_sets(problem) && problem.limits_memory)
    return message("{} holds all rows in memory, stratum by stratum, so it does not go with {}. Leave that out.",
                   Option{"strata"}, Option{"memory"});
  if (problem.is_search && !can_tilt(problem))
    return message("{} needs a binary outcome without strata. {} tests each term, and compares models that you name.",
                   Option{"search"}, Option::command("evidence"));
  return std::nullopt;
}

}  // namespace

std::optional<Message> why_unsupported(const ProblemTraits& problem, Method method) {
  if (auto reason = why_not_for_outcome(problem)) return reason;
  if (auto reason = problem.has_groups ? why_no_groups(problem) : std::nullopt) return reason;
  if (!problem.proper_prior && method != Method::laplace && method != Method::automatic) {
    return message("{} is maximum likelihood, and goes with {} only.", Option{"prior", "flat"},
                   Option{"method", "laplace"});
  }
  if (method == Method::ep && !can_tilt(problem))
    return message("{} needs a binary outcome{}. Use {} or {}.", Option{"method", "ep"},
                   has_sets(problem) ? message(" without {}", Option{"strata"}) : Message(), Option{"method", "auto"},
                   Option{"method", "sample"});
  if (problem.is_update && (!problem.has_groups || (method != Method::corrected && method != Method::ep)))
    return why_no_update(problem, method);
  if ((method == Method::corrected || method == Method::ep) && !problem.normal_prior) {
    return message("{} needs a normal prior. Under a Student-t, use {}.", Option{"method", name_of(method)},
                   Option{"method", "sample"});
  }
  if (problem.learns_common_scale && problem.proper_prior && !problem.normal_prior) {
    return message("{} needs the default prior, not a Student-t. Give the scale as a number.",
                   Option{"prior-scale", "learn"});
  }
  return std::nullopt;
}

void require_supported(const ProblemTraits& problem, Method method) {
  if (std::optional<Message> reason = why_unsupported(problem, method)) throw Failure(Fault::usage, std::move(*reason));
}

}  // namespace bayeslogit
