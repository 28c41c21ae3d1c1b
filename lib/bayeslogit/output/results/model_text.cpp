#include "bayeslogit/output/results/model_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bayeslogit/inference/hyper/learn_scales.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/render.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {
namespace {

// The prior that the terms have unless they are named.
TermPrior general_prior(const PriorSettings& prior, const Encoding& encoding) {
  const auto raw = std::ranges::find_if(prior.terms, &TermPrior::is_raw);
  if (raw != prior.terms.end()) return *raw;
  std::vector<TermPrior> effects;
  for (std::size_t t = 1; t < prior.terms.size(); ++t) {
    if (!encoding.has_smooth(t)) effects.push_back(prior.terms[t]);
  }
  const auto other = std::ranges::find_if(effects, &TermPrior::is_scaled);
  return other == effects.end() || std::ranges::count(effects, TermPrior()) > 0 ? TermPrior() : *other;
}

std::string general_text(const TermPrior& general, const PriorSettings& prior, const OutcomeKind& outcome) {
  const bool has_intercept = outcome.has_intercept();
  if (general.is_raw())
    return general.text() + " on each coefficient" + (has_intercept ? ", the intercept included" : "");
  if (general.is_learned()) return "each term has its own scale, per 2 sd or between levels";
  const std::string_view ratio = outcome.ratio_name();
  const double scale = prior.scale * outcome.link->prior_factor();
  if (!general.is_normal()) {
    return fmt::format("{} of scale {:.3g} on {}s, per 2 sd or between levels", general.text(), scale,
                       ratio.empty() ? "coefficient" : fmt::format("log {}", ratio));
  }
  const double bound = central_z(0.95) * scale;
  if (ratio.empty())
    return fmt::format("coefficients between -{0:.3g} and {0:.3g} (95%), per 2 sd or between levels", bound);
  return fmt::format("{1}s between 1/{0} and {0} (95%), per 2 sd or between levels",
                     bound < 0.5 ? ratio_text(bound) : factor_text(bound), ratio);
}

// "Low (567) < Medium (446) < High (668)"
std::string classes_text(const Model& model) {
  const std::vector<double> trials = model.training.class_trials();
  const bool is_ordinal = model.response.is_ordered();
  std::vector<std::string> items;
  for (std::size_t k = 0; k < trials.size(); ++k)
    items.push_back(fmt::format("{} ({}{})", shortened(model.response.classes[k], 24), with_commas(trials[k]),
                                k == 0 && !is_ordinal ? ", the reference" : ""));
  return wrapped((is_ordinal ? "Grades: " + joined(items, " < ") : "Classes: " + joined(items, ", ")) + ".");
}

std::vector<std::string> learned_scales(const Model& model) {
  const PriorSettings& prior = model.prior;
  std::vector<std::size_t> learned;
  std::vector<std::string> off;
  std::vector<std::string> curved;
  std::vector<std::string> straight;
  for (std::size_t t = 0; t < prior.terms.size(); ++t) {
    if (!prior.terms[t].is_learned()) continue;
    if (model.encoding.has_smooth(t)) {
      (prior.width(t) > least_learned_scale ? curved : straight).push_back(shortened(model.encoding.terms[t].name, 28));
    } else if (prior.width(t) > least_learned_scale) {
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
  if (!curved.empty()) lines.push_back("the evidence chose the smoothness of " + listed(curved, 4));
  if (!straight.empty()) lines.push_back("the evidence found no curve in " + listed(straight, 4));
  return lines;
}

}  // namespace

std::string events_text(const Response& response, const Totals& totals) {
  const std::string rows = counted(totals.rows_used, "row");
  std::string trials =
      response.trials || response.without_sampling_weights().weights
          ? fmt::format("{} ({})", counted(totals.trials, response.has_classes() ? "case" : "trial"), rows)
          : rows;
  if (response.has_classes()) return trials;
  return fmt::format("{} in {}{}", counted(totals.events, "event"), trials,
                     response.strata ? ", in " + counted(static_cast<double>(totals.strata), "matched set") : "");
}

std::string outcome_line(const Model& model) {
  const Response& response = model.response;
  const std::string rows =
      events_text(response, model.training.totals()) +
      (model.training.is_updated() ? fmt::format(", from {} batches", model.training.batches.size()) : "");
  const std::string link =
      response.link == &logit_likelihood() ? "" : fmt::format(", by the {} link", response.link->link_name());
  const std::string target = shortened(response.target, 40);
  if (response.has_classes())
    return fmt::format("Modelling {} as {}{}: {}.\n{}", target, name_of(response.family), link, rows,
                       classes_text(model));
  return fmt::format("Modelling P({}{}){}{}: {}.\n", target,
                     response.trials ? "" : " = " + shortened(response.positive, 40),
                     response.strata ? " within " + shortened(*response.strata, 24) : "", link, rows);
}

std::string prior_line(const Model& model) {
  const PriorSettings& prior = model.prior;
  if (prior.is_flat()) return "Prior: flat, so this is maximum likelihood.\n";
  const TermPrior general = general_prior(prior, model.encoding);
  std::vector<std::string> own;
  for (std::size_t t = 0; t < prior.terms.size(); ++t) {
    if (prior.terms[t] == general || prior.terms[t] == TermPrior() || prior.terms[t].is_learned()) continue;
    own.push_back(fmt::format("{} for {}", prior.terms[t].text(), shortened(model.encoding.terms[t].name, 28)));
  }
  std::vector<std::string> lines = learned_scales(model);
  if (prior.widening > 1)
    lines.insert(lines.begin(),
                 fmt::format("the data widened its scale from {:g} to {:.3g}", default_prior_scale, prior.scale));
  if (!own.empty()) lines.insert(lines.begin(), listed(own, 3));
  lines.insert(lines.begin(), general_text(general, prior, model.response));
  if (model.response.is_ordered()) lines.emplace_back("uniform on the grades' shares, with every variable at its mean");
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
