#include "bayeslogit/report/model_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bayeslogit/base/text.hpp"
#include "bayeslogit/hyper/learn_scales.hpp"
#include "bayeslogit/math/normal.hpp"
#include "bayeslogit/report/group_report.hpp"
#include "bayeslogit/report/text_table.hpp"

namespace bayeslogit {
namespace {

// The prior that the terms have unless they are named.
TermPrior general_prior(const PriorSettings& prior) {
  const auto raw = std::ranges::find_if(prior.terms, &TermPrior::is_raw);
  if (raw != prior.terms.end()) return *raw;
  const auto effects = std::span(prior.terms).subspan(1);
  const auto other = std::ranges::find_if(effects, &TermPrior::is_scaled);
  return other == effects.end() || std::ranges::count(effects, TermPrior()) > 0 ? TermPrior() : *other;
}

std::string general_text(const TermPrior& general, const PriorSettings& prior) {
  if (general.is_raw()) return general.text() + " on each coefficient, the intercept included";
  if (general.is_learned()) return "each term has its own scale, per 2 sd or between levels";
  if (!general.is_normal()) {
    return fmt::format("{} of scale {:g} on log odds ratios, per 2 sd or between levels", general.text(), prior.scale);
  }
  const double bound = central_z(0.95) * prior.scale;
  return fmt::format("odds ratios between 1/{0} and {0} (95%), per 2 sd or between levels",
                     bound < 0.5 ? ratio_text(bound) : factor_text(bound));
}

std::vector<std::string> learned_scales(const Model& model) {
  const PriorSettings& prior = model.prior;
  std::vector<std::size_t> learned;
  std::vector<std::string> off;
  for (std::size_t t = 0; t < prior.terms.size(); ++t) {
    if (!prior.terms[t].is_learned()) continue;
    if (prior.width(t) > least_learned_scale) {
      learned.push_back(t);
    } else {
      off.push_back(shortened(model.encoding.terms[t].name, 28));
    }
  }
  std::ranges::stable_sort(learned, std::greater(), [&](std::size_t t) { return prior.width(t); });
  std::vector<std::string> scales;
  if (prior.scale_is_learned)
    scales.push_back(fmt::format("{:.3g}{}", prior.scale, learned.empty() ? "" : " in common"));
  for (const std::size_t t : learned)
    scales.push_back(fmt::format("{:.3g} for {}", prior.width(t), shortened(model.encoding.terms[t].name, 28)));
  std::vector<std::string> lines;
  if (!scales.empty()) lines.push_back("the evidence chose the scale " + listed(scales, 4));
  if (!off.empty()) lines.push_back("it switched off " + listed(off, 6));
  if (scales.empty() && !off.empty()) lines.back().replace(0, 2, "the evidence");
  return lines;
}

}  // namespace

std::string events_text(const Response& response, const Totals& totals) {
  const std::string rows = counted(totals.rows_used, "row");
  return fmt::format(
      "{} in {}", counted(totals.events, "event"),
      response.trials || response.weights ? fmt::format("{} ({})", counted(totals.trials, "trial"), rows) : rows);
}

std::string outcome_line(const Model& model) {
  const Response& response = model.response;
  return fmt::format(
      "Modelling P({}{}): {}{}.\n", shortened(response.target, 40),
      response.trials ? "" : " = " + shortened(response.positive, 40), events_text(response, model.training.totals()),
      model.training.is_updated() ? fmt::format(", from {} batches", model.training.batches.size()) : "");
}

std::string prior_line(const Model& model) {
  const PriorSettings& prior = model.prior;
  if (prior.is_flat()) return "Prior: flat, so this is maximum likelihood.\n";
  const TermPrior general = general_prior(prior);
  std::vector<std::string> own;
  for (std::size_t t = 0; t < prior.terms.size(); ++t) {
    if (prior.terms[t] == general || prior.terms[t] == TermPrior() || prior.terms[t].is_learned()) continue;
    own.push_back(fmt::format("{} for {}", prior.terms[t].text(), shortened(model.encoding.terms[t].name, 28)));
  }
  std::vector<std::string> lines = learned_scales(model);
  if (!own.empty()) lines.insert(lines.begin(), listed(own, 3));
  lines.insert(lines.begin(), general_text(general, prior));
  if (!prior.groups.empty()) lines.push_back(sd_priors_text(model));
  return "Prior: " + joined(lines, ";\n       ") + ".\n";
}

std::string evidence_caveats(const Model& model) {
  std::string text;
  if (model.prior.is_learned())
    text += labelled("", "maximised over prior scales, which flatters it and leave-one-out");
  if (model.training.has_forgotten()) {
    text += labelled("", "after --forget, this is the sum of each batch's predictive log probability");
  }
  return text;
}

}  // namespace bayeslogit
