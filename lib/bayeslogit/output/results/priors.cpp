// A model's prior in words.
#include <fmt/format.h>

#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/hyper/learn_scales.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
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
  if (general.is_raw())
    return general.text() + " on each coefficient" + (outcome.has_intercept() ? ", the intercept included" : "");
  const std::string per = ", per 2 sd or between levels";
  if (general.is_learned()) return "each term has its own scale" + per;
  const std::string ratio(outcome.ratio_name());
  const double scale = prior.scale * outcome.link->prior_factor();
  if (!general.is_normal())
    return fmt::format("{} of scale {:.3g} on {}s{}", general.text(), scale,
                       ratio.empty() ? "coefficient" : "log " + ratio, per);
  const double bound = central_z(0.95) * scale;
  if (ratio.empty()) return fmt::format("coefficients between -{0:.3g} and {0:.3g} (95%){1}", bound, per);
  return fmt::format("{1}s between 1/{0} and {0} (95%){2}", (bound < 0.5 ? ratio_text : factor_text)(bound), ratio,
                     per);
}

}  // namespace

std::vector<std::string> prior_clauses(const Model& model) {
  const PriorSettings& prior = model.prior;
  if (prior.is_flat()) return {"flat, so this is maximum likelihood"};
  const TermPrior general = general_prior(prior, model.encoding);
  const auto name = [&](std::size_t t) { return shortened(model.encoding.terms[t].name, 28); };
  std::vector<std::string> own, off, curved, straight;
  std::vector<std::size_t> learned;
  for (std::size_t t = 0; t < prior.terms.size(); ++t) {
    const TermPrior& term = prior.terms[t];
    if (!term.is_learned()) {
      if (term != general && term != TermPrior()) own.push_back(term.text() + " for " + name(t));
    } else if (prior.width(t) <= least_learned_scale) {
      (model.encoding.has_smooth(t) ? straight : off).push_back(name(t));
    } else if (model.encoding.has_smooth(t)) {
      curved.push_back(name(t));
    } else {
      learned.push_back(t);
    }
  }
  std::ranges::stable_sort(learned, std::greater(), [&](std::size_t t) { return prior.width(t); });
  auto scales = mapped(learned, [&](std::size_t t) { return fmt::format("{:.3g} for {}", prior.width(t), name(t)); });
  if (prior.scale_is_learned)
    scales.insert(scales.begin(), fmt::format("{:.3g}{}", prior.scale, learned.empty() ? "" : " in common"));

  std::vector<std::string> clauses{general_text(general, prior, model.response)};
  if (!own.empty()) clauses.push_back(listed(own, 3));
  if (prior.widening > 1)
    clauses.push_back(fmt::format("the data widened its scale from {:g} to {:.3g}", default_prior_scale, prior.scale));
  if (!scales.empty()) clauses.push_back("the evidence chose the scale " + listed(scales, 4));
  if (!off.empty()) clauses.push_back((scales.empty() ? "the evidence" : "it") + (" switched off " + listed(off)));
  if (!curved.empty()) clauses.push_back("the evidence chose the smoothness of " + listed(curved, 4));
  if (!straight.empty()) clauses.push_back("the evidence found no curve in " + listed(straight, 4));
  if (model.response.likelihood().is_cumulative())
    clauses.emplace_back("uniform on the grades' shares, with every variable at its mean");
  else if (model.response.is_ordered())
    clauses.push_back(
        fmt::format("normal(0,{:g}) on each threshold, with every variable at its mean", intercept_prior_sd));
  if (!prior.groups.empty()) clauses.push_back(sd_priors_text(model));
  return clauses;
}

std::vector<std::pair<std::string, std::string>> named_sd_priors(const Model& model, bool all) {
  std::vector<std::pair<std::string, std::string>> priors;
  for (std::size_t t = 0; t < model.encoding.groups.size(); ++t) {
    const std::vector<GroupEffect> effects = group_effects(model.encoding, model.encoding.groups[t]);
    const std::vector<std::string> names = spread_names(model.encoding, model.encoding.groups[t]);
    for (std::size_t e = 0; e < effects.size(); ++e) {
      const SdPrior& prior = model.prior.groups[t].sds[e];
      if (all || prior != SdPrior())
        priors.emplace_back(names[e], sd_prior_text({prior.kind, prior.scale / effects[e].unit}));
    }
  }
  return priors;
}

std::string sd_priors_text(const Model& model) {
  std::vector<std::string> parts;
  for (const auto& [name, prior] : named_sd_priors(model, false))
    parts.push_back(prior + " for " + shortened(name, 36));
  if (parts.size() < named_sd_priors(model, true).size())
    parts.emplace_back(parts.empty() ? "exponential(1) for each group sd" : "exponential(1) for each other sd");
  if (std::ranges::any_of(model.encoding.groups,
                          [](const GroupTerm& term) { return term.correlated && term.effects() > 1; }))
    parts.emplace_back("LKJ(2) for correlations");
  return listed(parts, 5);
}

}  // namespace bayeslogit
