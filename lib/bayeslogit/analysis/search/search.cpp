#include "bayeslogit/analysis/search/search.hpp"

#include <algorithm>
#include <tuple>

#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit {
namespace {

// Subsets come in runs down a tree, and each starts from the fit of its nearest ancestor in the run.
std::vector<ScoredSubset> evaluate_each(std::vector<TermSet> subsets, const SubsetFitter& fitter,
                                        const SearchSpace& space, const Context& context) {
  const std::size_t count = subsets.size();
  const std::size_t run = fitter.is_wide() ? 1 : std::clamp<std::size_t>(count / 16, 1, 64);
  std::vector<ScoredSubset> models(count);
  fitter.for_each((count + run - 1) / run, "fitting subsets", context, [&](std::size_t r, const Context& inner) {
    std::vector<SubsetFit> ancestors;
    for (std::size_t i = r * run; i < std::min((r + 1) * run, count); ++i) {
      while (!ancestors.empty() && !includes(ancestors.back().terms, subsets[i])) ancestors.pop_back();
      ancestors.push_back(fitter.fit(subsets[i], ancestors.empty() ? fitter.whole() : ancestors.back(), inner));
      const double log_evidence = ancestors.back().laplace.log_normaliser;
      const double log_weight = log_evidence + space.log_prior(subsets[i]);
      models[i] = {std::move(subsets[i]), log_evidence, log_weight};
    }
  });
  const double log_largest = std::ranges::max(models, {}, &ScoredSubset::log_weight).log_weight;
  double total = 0;
  for (ScoredSubset& model : models) total += model.probability = std::exp(model.log_weight - log_largest);
  for (ScoredSubset& model : models) model.share = model.probability /= total;
  return models;
}

// An upper bound on the log evidence of a model and of all of its sub-models, under a normal prior.
//
// With ln p(w) = c − ½‖u‖², the posterior curves at least as much as the prior, so the log evidence is at most the
// maximum of ln p(data | w) − ½‖u‖². Dropping a term holds its weights at 0, and gains at most its ½‖u‖² there.
double evidence_upper_bound(const SubsetFit& fit, const Prior& prior) {
  double bound = fit.laplace.log_normaliser + fit.laplace.gaussian.log_peak();
  for (std::size_t t = 0; t < fit.terms.size(); ++t) {
    if (!fit.terms[t]) continue;
    // Under a normal prior, −ln p(γ) is ½‖u‖² − c.
    const PriorTerm& term = *prior.terms()[t];
    bound -= term.log_density_at(t == 0 ? term.scale().mean : 0);
  }
  return bound;
}

// Terms whose absence is proved to have a probability under 1e-9. Each halves the search, and on large data most
// real effects are such.
std::vector<std::size_t> certain_terms(const SubsetFitter& fitter, const SearchSpace& space, const TermHints& hints,
                                       const Context& context) {
  if (!fitter.prior().is_normal()) return {};
  const SubsetFit& whole = fitter.whole();
  const double bar = whole.laplace.log_normaliser + space.log_prior(whole.terms) + std::log(1e-9);
  // Dropping a term loses about half of its strength. Those far short of enough are not tried.
  const double needed = evidence_upper_bound(whole, fitter.prior()) - bar;
  std::vector<std::size_t> terms = space.open_terms();
  std::erase_if(terms, [&](std::size_t t) { return hints.strength[t] < needed; });
  std::vector<double> bounds(whole.terms.size());
  fitter.for_each(terms.size(), "finding the terms that are certain", context, [&](auto i, const Context& inner) {
    const SubsetFit fit = fitter.fit(space.without(whole.terms, terms[i]), whole, inner);
    bounds[terms[i]] = evidence_upper_bound(fit, fitter.prior());
  });
  std::erase_if(terms, [&](std::size_t t) { return !(bounds[t] < bar); });
  return terms;
}

std::vector<double> inclusion_of(const std::vector<ScoredSubset>& models) {
  std::vector<double> sums(models.front().terms.size());
  for (const ScoredSubset& model : models) {
    for (std::size_t t = 0; t < sums.size(); ++t) sums[t] += model.terms[t] ? model.share : 0;
  }
  const double total = sums.front();  // so that a term that all have gets exactly 1
  for (double& sum : sums) sum /= total;
  return sums;
}

// Fills in the models by Laplace's evidence: all of them if that can be done, and else a sample.
void evaluate_models(Search& search, const SubsetFitter& fitter, SearchSpace space, const SearchOptions& options,
                     const Context& context) {
  const TermHints hints(fitter, context);
  const double affordable_fits = options.work_budget() / fitter.cost(Method::laplace, 0.6);
  const double most_fits = 100 * affordable_fits;
  std::optional<std::vector<TermSet>> subsets = space.list(options.most_listed, hints.strength);
  if (!subsets || static_cast<double>(subsets->size()) > affordable_fits) {
    for (const std::size_t term : certain_terms(fitter, space, hints, context)) space.require(term);
    for (std::size_t t = 0; t < search.fixed.size(); ++t) {
      if (space.required()[t] && !search.fixed[t]) search.certain.push_back(t);
    }
    subsets = space.list(options.most_listed, hints.strength);
  }
  const double chain_fits = fewest_chain_fits(space);
  const double listed_fits = subsets ? static_cast<double>(subsets->size()) : HUGE_VAL;
  if (const double fits = std::min(listed_fits, chain_fits); fits > most_fits) {
    fail(Fault::usage,
         "a search over {} terms of this table would take very long. Narrow it with {} or with a smaller model, or "
         "allow the time with {} {:g}.",
         space.open_terms().size(), Option{"always"}, Option{"effort"}, std::ceil(options.effort * fits / most_fits));
  }
  if (listed_fits <= most_fits) {
    search.models = evaluate_each(std::move(*subsets), fitter, space, context);
    return;
  }
  const ChainLimits limits{target_inclusion_se / std::sqrt(options.effort), options.work_budget()};
  ChainSample sample = run_chains(fitter, space, hints, limits, options.seed, context);
  search.models = std::move(sample.models);
  search.chains = std::move(sample.summary);
}

}  // namespace

std::vector<ScoredSubset> Search::leading(std::size_t count) const {
  std::vector<ScoredSubset> best(std::min(count, models.size()));
  std::partial_sort_copy(models.begin(), models.end(), best.begin(), best.end(), [](const auto& a, const auto& b) {
    return std::tie(b.log_weight, b.terms) < std::tie(a.log_weight, a.terms);
  });
  return best;
}

std::size_t affordable_refits(const SubsetFitter& fitter, const SearchOptions& options) {
  return static_cast<std::size_t>(std::max(options.work_budget() / fitter.cost(options.method, 0.6), 16.0));
}

Search search_models(const SubsetFitter& fitter, const SearchOptions& options, const Context& context) {
  const SearchSpace space(fitter.rows().encoding(), options.always, options.model_prior);
  Search search{.fixed = space.required()};
  evaluate_models(search, fitter, space, options, context);
  if (options.method != Method::laplace) {
    search.refits =
        refit_models(search.models, fitter, options.method, affordable_refits(fitter, options), options.seed, context);
    if (search.chains) {
      for (double& se : search.chains->inclusion_se) se *= std::sqrt(search.refits->variance_inflation);
    }
  }
  search.inclusion = inclusion_of(search.models);
  if (std::optional<SearchSpace::PriorSums> prior = space.prior_sums(most_listed_subsets)) {
    search.prior_inclusion = std::move(prior->inclusion);
    const ScoredSubset best = search.leading(1).front();
    if (!search.chains) search.log_evidence = best.log_weight - std::log(best.probability) - prior->log_total;
  }
  return search;
}

}  // namespace bayeslogit
