#include <fmt/core.h>

#include <algorithm>

#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/support/base/text.hpp"

#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/multilevel/sampling/chains.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/render.hpp"
#include "bayeslogit/output/results/model_text.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/output/results/studies.hpp"

namespace bayeslogit {
namespace {

std::string evidence_line(const Training& training) {
  const std::optional<double>& evidence = training.model.log_evidence;
  if (!evidence && !training.model.record) return "";
  if (!evidence)
    return labelled("Likelihood",
                    fmt::format("log p(data | weights) {:.2f}; a flat prior has no evidence", training.log_likelihood));
  std::string text = fmt::format("log p(data) {:.2f}", *evidence);
  if (training.log_bayes_factor && !training.model.encoding.is_bare()) {
    text += fmt::format("; Bayes factor {} over no predictors{}", factor_text(*training.log_bayes_factor),
                        training.spreads.empty() ? "" : " or groups");
  }
  return labelled("Evidence", text) + evidence_caveats(training.model);
}

std::string check_text(const Accuracy& check, Method method, bool colour) {
  const std::string_view verdict = name_of(check.verdict());
  if (method != Method::laplace) return fmt::format("would be {}, and is not relied on", verdict);
  constexpr std::array hues{32, 33, 31};
  return fmt::format("{}: {}",
                     colour ? fmt::format("\033[{}m{}\033[0m", hues[static_cast<std::size_t>(check.verdict())], verdict)
                            : std::string(verdict),
                     check.is_good() ? fmt::format("means within about {:.2f} sd", std::max(check.shift, 0.01))
                                     : check.faults(good_limits));
}

std::string scores_text(const Scores& scores) {
  return fmt::format("{}{}elpd {:.1f} (se {:.1f})", scores.auc ? fmt::format("AUC {:.3f}, ", *scores.auc) : "",
                     std::isfinite(scores.brier) ? fmt::format("Brier {:#.3g}, ", scores.brier) : "", scores.elpd,
                     scores.elpd_se);
}

std::string refined_check_text(const Accuracy& check, Method method) {
  if (check.relative_to(tolerated_errors(method)) >= 1) return check.faults(tolerated_errors(method));
  return fmt::format("sds within about {:.0f}%, log evidence within about {:.2f}", std::max(100 * check.sd_error, 1.0),
                     std::max(check.evidence_error, 0.01));
}

// What was used, and why if the program chose it.
std::string method_text(const Training& training) {
  const Model& model = training.model;
  if (model.response.study.is_survey()) return "IRLS, and a t whose scale is the design-based (sandwich) covariance";
  if (model.method == Method::laplace) return "IRLS and the Laplace approximation";
  constexpr std::array steps{"", "a correction", "expectation propagation", "sampling"};
  const bool by_quadrature = model.method == Method::corrected && model.posterior.groups;
  std::string text = fmt::format("IRLS and Laplace, then {}",
                                 by_quadrature ? "quadrature" : steps[static_cast<std::size_t>(model.method)]);
  if (!model.method_was_chosen() || !training.check) return text;
  if (training.check->is_good()) return text + " for more accuracy";
  return fmt::format("{}, since Laplace's check is {}", text, name_of(training.check->verdict()));
}

std::string sampling_text(const SamplingSummary& sampling) {
  const std::string ess = with_commas(std::round(sampling.ess));
  const std::string se = fmt::format(", evidence se {:.3f}", sampling.log_evidence_se);
  if (!sampling.chains) {
    return fmt::format("{}: ESS {}, Pareto k {:.2f}{}", sampling.tempered ? "tempered SMC" : "importance sampling", ess,
                       sampling.pareto_k, se);
  }
  return fmt::format("4 chains: ESS {}, R-hat {:.3f}, {}{}", ess, sampling.chains->r_hat,
                     counted(sampling.chains->divergences, "divergence"),
                     sampling.log_evidence_se < largest_useful_se ? se : "");
}

std::string assessment_lines(const Training& training, bool colour) {
  const Model& model = training.model;
  const std::string scope = model.training.is_updated() ? ", for the new rows" : "";
  std::string text = model.is_study() ? study_lines(model, true) : evidence_line(training);
  if (training.left_out)
    text +=
        labelled("Leave-one-out", scores_text(*training.left_out) + (model.response.strata ? ", a set at a time" : "") +
                                      (training.new_levels ? ", in a known group" : scope));
  if (training.new_levels) {
    const std::string group = group_name(model.encoding, model.encoding.groups[training.new_levels->term]);
    text += labelled("", scores_text(training.new_levels->scores) + ", for a new " + shortened(group, 24));
  }
  if (!model.is_average()) text += labelled("Method", method_text(training) + scope);
  if (training.refined_check) {
    text += labelled(model.method == Method::ep ? "EP check" : "Its check",
                     refined_check_text(*training.refined_check, model.method));
  }
  if (training.sampling) text += labelled("Sampling", sampling_text(*training.sampling));
  if (training.check && (model.method == Method::laplace || !model.method_was_chosen()))
    text += labelled("Laplace check", check_text(*training.check, model.method, colour) + scope);
  return text;
}

}  // namespace

std::string training_summary(const Training& training, const Display& display) {
  return outcome_line(training.model) + prior_line(training.model) + "\n" + coefficient_summary(training, display) +
         "\n" + spread_summary(training) + assessment_lines(training, display.colour);
}

}  // namespace bayeslogit
