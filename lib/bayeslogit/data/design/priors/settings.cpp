#include "bayeslogit/data/design/priors/settings.hpp"

#include <algorithm>

#include <numeric>
#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/hyper/learn_scales.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// Variables in any order, with or without factor(), backquotes and spaces.
std::vector<std::string> parts_of(std::string_view term) {
  std::vector<std::string> parts;
  for (std::size_t at = 0; at <= term.size();) {
    const std::size_t end = std::min(term.find(':', at), term.size());
    std::string part = case_folded(trimmed(term.substr(at, end - at)));
    std::erase_if(part, [](char byte) { return byte == '`' || byte == ' '; });
    if (const std::size_t stars = part.find("**"); stars != std::string::npos) part.replace(stars, 2, "^");
    for (const std::string_view wrapper : {"factor(", "i("}) {
      if (part.starts_with(wrapper) && part.ends_with(')'))
        part = part.substr(wrapper.size(), part.size() - wrapper.size() - 1);
    }
    parts.push_back(part);
    at = end + 1;
  }
  std::ranges::sort(parts);
  return parts;
}

TermScale standardised_scale(const Encoding& encoding, const Layout::Slot& slot, double scale) {
  TermScale term_scale{.sd = scale * encoding.outcome.link->prior_factor()};
  if (encoding.outcome.has_weights_by_class()) {
    // The classes are one more categorical variable, in every term.
    term_scale.contrasts.push_back(std::ssize(encoding.outcome.classes) - 1);
    term_scale.sd /= std::numbers::sqrt2;
  }
  for (const Layout::Axis& axis : slot.axes) {
    const bool categorical = encoding.is_categorical(axis.variable);
    if (categorical) term_scale.contrasts.push_back(axis.width);
    term_scale.sd /= categorical ? std::numbers::sqrt2 : encoding.prior_unit(axis.variable);
  }
  return term_scale;
}

// Brings an ordinal outcome's last thresholds next to its first, so that one term covers them.
LinearMap gathered_thresholds(const Layout& layout) {
  std::vector<Index> order(layout.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + layout.intercept() + 1, order.begin() + layout.shape.features(), order.end());
  LinearMap map(layout.shape.size(), layout.shape.size());
  map.reserve(Eigen::VectorXi::Ones(map.rows()));
  for (Index i = 0; i < map.rows(); ++i) map.insert(i, order[i]) = 1;
  return map * to_thresholds(layout);
}

std::vector<std::vector<std::size_t>> terms_by_learned_scale(const PriorSettings& settings) {
  std::vector<std::vector<std::size_t>> sets;
  std::vector<std::size_t> common;
  for (std::size_t t = 1; t < settings.terms.size(); ++t) {
    if (settings.terms[t].is_learned()) sets.push_back({t});
    if (settings.terms[t].uses_common_scale() && (settings.scale_is_learned || settings.scale_may_widen))
      common.push_back(t);
  }
  if (!common.empty()) sets.push_back(common);
  return sets;
}

// A slope's sd is given per original unit, as it is reported.
std::vector<CovariancePrior> resolve_sd_priors(std::span<const PriorClause> clauses, const Encoding& encoding) {
  std::vector<CovariancePrior> priors;
  std::vector<std::string> names;
  std::vector<std::pair<SdPrior*, double>> targets;
  for (const GroupTerm& term : encoding.groups) {
    priors.push_back({std::vector<SdPrior>(term.effects()), term.correlated});
    SdPrior* sd = priors.back().sds.data();
    for (const GroupEffect& effect : group_effects(encoding, term)) targets.emplace_back(sd++, effect.unit);
    append(names, spread_names(encoding, term));
    names.resize(targets.size());  // without the correlations
  }
  for (const PriorClause& clause : clauses) {
    const auto found = clause.term ? find_name(names, *clause.term) : std::nullopt;
    if (!clause.sd_prior && !found) continue;
    if (!clause.sd_prior)
      fail(Fault::usage, "{}: {} takes exponential(rate), halfnormal(sd) or fixed(value).", Option{"prior"},
           printable(*clause.term));
    if (!found) {
      fail(Fault::usage, "{}: the model has no {}. {}", Option{"prior"}, quote(*clause.term),
           names.empty() ? "It has no group term such as (1|g)." : "Its sds are " + quoted_list(names, 12) + ".");
    }
    auto& [prior, unit] = targets[*found];
    if (!prior) fail(Fault::usage, "{} is given twice for {}.", Option{"prior"}, quote(names[*found]));
    *std::exchange(prior, nullptr) = {clause.sd_prior->kind, clause.sd_prior->scale * unit};
  }
  return priors;
}

}  // namespace

bool PriorSettings::is_learned() const {
  return scale_is_learned || std::ranges::any_of(terms, &TermPrior::is_learned);
}

bool PriorSettings::uses_common_scale() const {
  return std::ranges::any_of(std::span(terms).subspan(1), &TermPrior::uses_common_scale);
}

bool PriorSettings::is_normal() const { return std::ranges::all_of(terms, &TermPrior::is_normal); }

double PriorSettings::width(std::size_t term) const {
  const TermPrior& prior = terms[term];
  if (!prior.uses_common_scale()) return prior.sd;
  return term == 0 ? intercept_prior_sd : scale;
}

PriorSettings PriorSettings::widened(double factor) const {
  PriorSettings wider = *this;
  wider.scale *= factor;
  for (TermPrior& prior : std::span(wider.terms).subspan(1)) prior.sd *= factor;
  for (CovariancePrior& group : wider.groups) {
    for (SdPrior& sd : group.sds) sd.scale *= sd.is_fixed() ? 1 : factor;
  }
  return wider;
}

bool names_term(std::string_view typed, std::string_view name) { return parts_of(typed) == parts_of(name); }

std::size_t find_term(const Encoding& encoding, const std::string& typed, const Option& asker) {
  const std::vector<std::string> names = encoding.term_names();
  if (const auto found = find_name(names, typed)) return *found;
  const auto same = [&](const std::string& name) { return names_term(typed, name); };
  if (std::ranges::count_if(names, same) == 1) return std::ranges::find_if(names, same) - names.begin();
  fail(Fault::usage, "{}: the model has no term {}. Its terms are {}.{}", asker, quote(typed), quoted_list(names, 12),
       suggestion(names, typed));
}

PriorSettings resolve_priors(std::span<const PriorClause> clauses, double scale, const Encoding& encoding) {
  PriorSettings settings{scale, std::vector<TermPrior>(encoding.terms.size())};
  if (std::ranges::count_if(clauses, [](const PriorClause& clause) { return !clause.term; }) > 1) {
    fail(Fault::usage, "{} is given twice without a term. Give one for the model, and TERM=SPEC for single terms.",
         Option{"prior"});
  }
  const bool has_intercept = encoding.outcome.has_intercept();
  for (const PriorClause& clause : clauses) {
    const bool covers_intercept = clause.prior.is_flat() || (has_intercept && !clause.prior.is_scaled());
    if (!clause.term)
      std::fill(settings.terms.begin() + (covers_intercept ? 0 : 1), settings.terms.end(), clause.prior);
  }
  if (settings.is_flat() && clauses.size() > 1)
    fail(Fault::usage, "{} cannot be combined with other priors.", Option{"prior", "flat"});
  for (std::size_t t = 1; t < encoding.terms.size(); ++t) {
    if (!encoding.has_smooth(t)) continue;
    if (settings.is_flat()) {
      fail(Fault::usage,
           "{} is smoothed by its prior, so it does not go with {}. Leave that out, or write spline(x, 5).",
           printable(encoding.terms[t].name), Option{"prior", "flat"});
    }
    settings.terms[t] = {.family = find_prior_family("learned"), .sd = 1 / smooth_sd};
  }
  settings.groups = resolve_sd_priors(clauses, encoding);
  std::vector<bool> given(encoding.terms.size());
  for (const PriorClause& clause : clauses) {
    if (!clause.term || clause.sd_prior) continue;
    const std::size_t term = find_term(encoding, *clause.term, Option{"prior"});
    if (given[term]) fail(Fault::usage, "{} is given twice for {}.", Option{"prior"}, quote(encoding.terms[term].name));
    if (term == 0 && !has_intercept)
      fail(Fault::usage, "{}: {} model has no intercept.", Option{"prior"},
           encoding.outcome.is_ordered() ? "an ordinal" : "a matched");
    if (term == 0 && encoding.passes_through_origin())
      fail(Fault::usage, "{}: the formula removes the intercept.", Option{"prior"});
    if (term == 0 && clause.prior.is_scaled())
      fail(Fault::usage, "{}: the intercept takes normal(mean,sd) only.", Option{"prior"});
    given[term] = true;
    settings.terms[term] = clause.prior;
  }
  return settings;
}

std::vector<Centre> prior_centres(const PriorSettings& settings) {
  return mapped(settings.terms, [](const TermPrior& term) { return term.is_raw() ? Centre::zero : Centre::mean; });
}

Prior make_prior(const PriorSettings& settings, const Encoding& encoding, const Layout& layout) {
  if (settings.is_flat()) return {};
  std::vector<SharedPriorTerm> terms;
  const std::vector<Centre> centres = prior_centres(settings);
  const Shape& shape = layout.shape;
  const bool is_ordinal = encoding.outcome.is_ordered();
  for (std::size_t t = 0; t < encoding.terms.size(); ++t) {
    const TermPrior& prior = settings.terms[t];
    const Layout::Slot& slot = layout.slots[t];
    if (t == 0 && is_ordinal) {
      const Index count = shape.thresholds + 1;
      terms.push_back(encoding.outcome.likelihood().is_cumulative()
                          ? threshold_term(slot.start, count, encoding.mean_offset, *encoding.outcome.link)
                          : normal_term({slot.start, count, encoding.mean_offset, intercept_prior_sd}));
      continue;
    }
    TermScale term_scale{.mean = prior.mean, .sd = prior.sd};
    if (prior.is_scaled()) term_scale = standardised_scale(encoding, slot, settings.width(t));
    term_scale.start = slot.start * shape.predictors + (slot.start > layout.intercept() ? shape.thresholds : 0);
    term_scale.size = slot.size * shape.predictors;
    if (t == 0 && centres.front() == Centre::mean) term_scale.mean -= encoding.mean_offset;
    terms.push_back(slot.size > 0 ? prior.family->density(std::move(term_scale), prior) : normal_term({.size = 0}));
  }
  const LinearMap centred = recentring(encoding, layout, centres);
  return {is_ordinal ? LinearMap(gathered_thresholds(layout) * centred) : centred, std::move(terms),
          -std::log(settings.widening)};
}

ProblemTraits traits_of(const PriorSettings& settings, Family family) {
  return {.likelihood = &OutcomeKind{family}.likelihood(),
          .family = name_of(family),
          .proper_prior = !settings.is_flat(),
          .normal_prior = settings.is_normal(),
          .learns_common_scale = settings.scale_is_learned,
          .has_groups = !settings.groups.empty()};
}

Hyperparameters hyperparameters(const PriorSettings& settings, const Encoding& encoding, const Layout& layout) {
  Hyperparameters hyper;
  for (std::vector<std::size_t>& terms : terms_by_learned_scale(settings)) {
    const std::size_t first = terms.front();
    // The evidence is flat in a smooth's scale near its best, and the curve hardly moves there.
    if (encoding.has_smooth(first)) hyper.least_gain = 0.01;
    hyper.scales.push_back(
        {std::move(terms), settings.width(first), settings.scale_may_widen && !settings.terms[first].is_learned()});
  }
  hyper.prior_at = [settings, &encoding, &layout](const Vector& scales) {
    return make_prior(with_scales(settings, std::span(scales.data(), scales.size())), encoding, layout);
  };
  return hyper;
}

PriorSettings with_scales(PriorSettings settings, std::span<const double> scales) {
  auto scale = scales.begin();
  for (const std::vector<std::size_t>& terms : terms_by_learned_scale(settings)) {
    TermPrior& first = settings.terms[terms.front()];
    (first.is_learned() ? first.sd : settings.scale) = *scale++;
  }
  if (settings.scale_may_widen) settings.widening = settings.scale / default_prior_scale;
  return settings;
}

}  // namespace bayeslogit
