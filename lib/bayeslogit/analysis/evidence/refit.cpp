#include "bayeslogit/analysis/evidence/refit.hpp"

#include <numeric>

#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/data/design/groups/levels.hpp"
#include "bayeslogit/inference/likelihood/classes.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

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
  const ClassLikelihood* likelihood = data.response.likelihood().by_row();
  if (!likelihood || layout.slots.front().size == 0) return start;
  const Shape& shape = layout.shape;
  const Vector bare = likelihood->bare_weights(
      data.response.has_classes() ? data.class_trials
                                  : std::vector{data.totals.trials - data.totals.events, data.totals.events});
  start.segment(layout.intercept() * shape.predictors, shape.predictors) =
      bare.head(shape.predictors).array() - data.encoding.mean_offset;
  start.tail(shape.thresholds) = bare.tail(shape.thresholds);
  return start;
}

Fit refit(const Dataset& data, const Encoding& encoding, const PriorSettings& prior, Start start,
          const RefitMethod& how, RefitChecks checks, const Context& context, std::optional<Covariances> covariances) {
  const EncodedRows rows(data, encoding);
  FitSettings settings{how.method, how.seed};
  if (how.may_be_cheaper && how.method != Method::laplace && checks != RefitChecks::all)
    settings = {.method = Method::automatic, .seed = how.seed, .limits = {HUGE_VAL, how.method, Aim::evidence}};
  // Each method's leave-one-out has a bias of its own, which cancels only against the same method's.
  if (checks == RefitChecks::scores && how.method != Method::sample && encoding.groups.empty())
    settings.limits.first = how.method;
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

void run_fits(bool in_turn, std::size_t count, std::string_view stage, const Context& context,
              const std::function<void(std::size_t, const Context&)>& job, double from, double to) {
  for_each_index(in_turn ? 1 : context.workers(), count, [&](std::size_t i, int worker) {
    Context inner{in_turn ? context.threads : 1};
    if (worker == 0 && context.on_progress) {
      // A fit's own stages would mean nothing to the user, but its calls keep the clock running.
      const double done = from + (to - from) * static_cast<double>(i) / static_cast<double>(count);
      inner.on_progress = [&context, stage, done](const Progress&) { context.report(stage, done, 1); };
      inner.report(stage, 0);
    }
    job(i, inner);
  });
}

}  // namespace bayeslogit
