#include <fmt/core.h>

#include <algorithm>

#include "bayeslogit/assess/checks.hpp"
#include "bayeslogit/core/text.hpp"
#include "bayeslogit/math/logistic.hpp"
#include "bayeslogit/report/coefficient_table.hpp"

namespace bayeslogit {
namespace {

using Kind = TermPrior::Kind;

std::string outcome_line(const Model& model) {
  const Totals& totals = model.training.totals;
  const Response& response = model.response;
  const std::string event =
      shortened(response.target, 40) + (response.trials ? "" : " = " + shortened(response.positive, 40));
  const std::string rows = counted(totals.rows_used, "row");
  return fmt::format(
      "Modelling P({}): {} in {}.\n", event, counted(totals.events, "event"),
      response.trials || response.weights ? fmt::format("{} ({})", counted(totals.trials, "trial"), rows) : rows);
}

// Whole numbers from 10 up, where a decimal would be false precision.
std::string factor_text(double log_factor) {
  const double factor = std::exp(log_factor);
  if (factor >= 999.5) return ratio_text(log_factor);
  return fmt::format("{:.{}f}", factor, factor >= 9.95 ? 0 : 1);
}

std::string prior_line(const Model& model) {
  const PriorSettings& prior = model.prior;
  if (prior.is_flat()) return "Prior: flat, so this is maximum likelihood.\n";
  const auto effects = std::span(prior.terms).subspan(1);
  const auto raw = std::ranges::find(prior.terms, Kind::raw_normal, &TermPrior::kind);
  TermPrior general = raw != prior.terms.end() ? *raw : TermPrior();
  if (raw == prior.terms.end() && !effects.empty() && std::ranges::count(effects, TermPrior()) == 0) {
    const auto student = std::ranges::find(effects, Kind::student, &TermPrior::kind);
    if (student != effects.end()) general = *student;
  }
  const std::string bound = factor_text(central_z(0.95) * prior.scale);
  std::string text =
      general.kind == Kind::raw_normal
          ? fmt::format("Prior: {} on each coefficient, the intercept included", prior_text(general))
      : general.kind == Kind::student
          ? fmt::format("Prior: {} of scale {:g} on log odds ratios, per 2 sd or between levels", prior_text(general),
                        prior.scale)
          : fmt::format("Prior: odds ratios between 1/{0} and {0} (95%), per 2 sd or between levels", bound);
  std::vector<std::string> own;
  for (std::size_t t = 0; t < prior.terms.size(); ++t) {
    if (prior.terms[t] == general || prior.terms[t].kind == Kind::scaled) continue;
    own.push_back(fmt::format("{} for {}", prior_text(prior.terms[t]), shortened(model.encoding.terms[t].name, 28)));
  }
  return text + (own.empty() ? "" : ";\n       " + listed(own, 3)) + ".\n";
}

std::string line(std::string_view label, const std::string& text) { return fmt::format("{:<16}{}\n", label, text); }

std::string evidence_line(const Training& training) {
  const std::optional<double>& evidence = training.model.log_evidence;
  if (!evidence || !training.log_bayes_factor)
    return line("Likelihood",
                fmt::format("log p(data | weights) {:.2f}; a flat prior has no evidence", training.log_likelihood));
  std::string text = fmt::format("log p(data) {:.2f}", *evidence);
  const double log_factor = *training.log_bayes_factor;
  if (training.model.encoding.terms.size() > 1) {
    text += fmt::format("; Bayes factor {}{} over no predictors", log_factor < 0 ? "1/" : "",
                        factor_text(std::abs(log_factor)));
  }
  return line("Evidence", text);
}

std::string check_line(double shift, Method method, bool colour) {
  const std::string_view verdict = verdict_on(shift);
  if (method != Method::laplace)
    return line("Laplace check", fmt::format("would be {} ({:.2f} sd), and is not relied on", verdict, shift));
  const int hue = verdict == "good" ? 32 : verdict == "fair" ? 33 : 31;
  return line("Laplace check",
              fmt::format("{}: means {} about {:.2f} sd",
                          colour ? fmt::format("\033[{}m{}\033[0m", hue, verdict) : std::string(verdict),
                          verdict == "good" ? "within" : "off by up to", std::max(shift, 0.01)));
}

}  // namespace

std::string training_summary(const Training& training, const SummaryStyle& style) {
  const Model& model = training.model;
  std::string text = outcome_line(model) + prior_line(model) + "\n" + coefficient_table(training, style) + "\n" +
                     evidence_line(training);
  if (const auto& loo = training.left_out) {
    text += line("Leave-one-out", fmt::format("{}Brier {:#.3g}, elpd {:.1f} (se {:.1f})",
                                              loo->auc ? fmt::format("AUC {:.3f}, ", *loo->auc) : "", loo->brier,
                                              loo->elpd, loo->elpd_se));
    if (loo->auc && loo->many_ties) text += line("", "the AUC is understated, because many rows are alike");
  }
  if (model.method == Method::ep) text += line("Method", "expectation propagation");
  if (const auto& sampling = training.sampling) {
    text += line("Method",
                 fmt::format("{}: ESS {}, Pareto k {:.2f}, evidence se {:.3f}",
                             sampling->tempered ? "tempered SMC" : "importance sampling",
                             with_commas(std::round(sampling->ess)), sampling->pareto_k, sampling->log_evidence_se));
  }
  if (training.shift) text += check_line(*training.shift, model.method, style.colour);
  return text;
}

}  // namespace bayeslogit
