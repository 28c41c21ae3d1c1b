#include "bayeslogit/evidence/refit.hpp"

#include <numeric>

#include "bayeslogit/design/coordinates.hpp"
#include "bayeslogit/design/groups/levels.hpp"
#include "bayeslogit/likelihood/binomial.hpp"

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
  auto slot = part.slots.begin();
  for (std::size_t t = 0; t < encoding.terms.size(); ++t) {
    if (!kept[t]) continue;
    std::iota(sub.sources.begin() + slot->start, sub.sources.begin() + slot->start + slot->size, whole.slots[t].start);
    ++slot;
  }
  return sub;
}

Vector starting_point(const Dataset& data, const Layout& layout) {
  Vector start = Vector::Zero(layout.shape.size());
  const double events = data.totals.events;
  start[layout.intercept()] =
      data.response.likelihood->predictor_at_odds((events + 0.5) / (data.totals.trials - events + 0.5)) -
      data.encoding.mean_offset;
  return start;
}

Fit refit(const Dataset& data, const Encoding& encoding, const PriorSettings& prior, Start start,
          const RefitOptions& options, const Context& context) {
  const EncodedRows rows(data, encoding);
  FitSettings settings{options.method, options.seed};
  if (options.checks)
    settings.checks = {checked_quantities(encoding, rows.layout()), ScoreSums::Keep::each, options.scores_only};
  const std::optional<GroupTerms> groups = group_terms_of(data, encoding, prior);
  return fit_model(
      {rows, *data.response.likelihood, make_prior(prior, encoding, rows.layout()), groups ? &*groups : nullptr},
      std::move(start), settings, context);
}

}  // namespace bayeslogit
