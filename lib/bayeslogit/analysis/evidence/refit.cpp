#include "bayeslogit/analysis/evidence/refit.hpp"

#include <numeric>

#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/data/design/groups/levels.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"

namespace bayeslogit {

SubModel keep_terms(const Encoding& encoding, const PriorSettings& prior, const std::vector<bool>& kept) {
  SubModel sub{encoding, prior};
  sub.encoding.terms.clear();
  sub.prior.terms.clear();
  for (std::size_t t = 0; t < encoding.terms.size(); ++t) {
    if (!kept[t]) continue;
    sub.encoding.terms.push_back(encoding.terms[t]);
    sub.prior.terms.push_back(prior.terms[t]);
  }
  sub.encoding.groups.clear();
  sub.prior.groups.clear();
  for (std::size_t g = 0; encoding.terms.size() + g < kept.size(); ++g) {
    if (!kept[encoding.terms.size() + g]) continue;
    sub.encoding.groups.push_back(encoding.groups[g]);
    sub.prior.groups.push_back(prior.groups[g]);
  }
  const Layout whole(encoding);
  const Layout part(sub.encoding);
  sub.sources.resize(part.shape.size());
  const Index each = whole.shape.predictors;
  std::iota(sub.sources.end() - whole.shape.thresholds, sub.sources.end(), whole.shape.features());
  auto slot = part.slots.begin();
  for (std::size_t t = 0; t < encoding.terms.size(); ++t) {
    if (!kept[t]) continue;
    std::iota(sub.sources.begin() + slot->start * each, sub.sources.begin() + (slot->start + slot->size) * each,
              whole.slots[t].start * each);
    ++slot;
  }
  return sub;
}

Vector starting_point(const Dataset& data, const Layout& layout) {
  Vector start = Vector::Zero(layout.shape.size());
  const Response& response = data.response;
  const auto predictor_at = [&](double events, double others) {
    return response.link->predictor_at_odds((events + 0.5) / (others + 0.5));
  };
  const std::vector<double>& counts = data.class_trials;
  if (response.family == Family::binomial) {
    start[layout.intercept()] =
        predictor_at(data.totals.events, data.totals.trials - data.totals.events) - data.encoding.mean_offset;
  } else if (response.family == Family::multinomial) {
    for (Index c = 0; c < layout.shape.predictors; ++c)
      start[layout.intercept() * layout.shape.predictors + c] = predictor_at(counts[c + 1], counts[0]);
  } else if (response.family == Family::ordinal) {
    // Half a row is added to every grade, which keeps the thresholds apart.
    Vector thresholds(std::ssize(counts) - 1);
    double below = 0;
    for (Index k = 0; k < thresholds.size(); ++k) {
      below += counts[k];
      thresholds[k] = predictor_at(below + 0.5 * static_cast<double>(k),
                                   data.totals.trials - below + 0.5 * static_cast<double>(thresholds.size() - 1 - k));
    }
    start[layout.intercept()] = -thresholds[0] - data.encoding.mean_offset;
    start.tail(layout.shape.thresholds) = thresholds.tail(layout.shape.thresholds).array() - thresholds[0];
  }
  return start;
}

Fit refit(const Dataset& data, const Encoding& encoding, const PriorSettings& prior, Start start,
          const RefitMethod& how, RefitChecks checks, const Context& context, std::optional<Covariances> covariances) {
  const EncodedRows rows(data, encoding);
  FitSettings settings{how.method, how.seed};
  if (how.may_be_cheaper && how.method != Method::laplace && checks != RefitChecks::all)
    settings = {.method = Method::automatic, .seed = how.seed, .limits = {HUGE_VAL, how.method, Aim::evidence}};
  if (checks != RefitChecks::none)
    settings.checks = {checked_quantities(encoding, rows.layout()), ScoreSums::Keep::each,
                       checks == RefitChecks::scores};
  settings.for_evidence = checks != RefitChecks::all;
  std::optional<GroupTerms> groups = group_terms_of(data, encoding, prior);
  if (groups) groups->start = std::move(covariances);
  return fit_model(
      {rows, data.response.likelihood(), make_prior(prior, encoding, rows.layout()), groups ? &*groups : nullptr},
      std::move(start), settings, context);
}

}  // namespace bayeslogit
