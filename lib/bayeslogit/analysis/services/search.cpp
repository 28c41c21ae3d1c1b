#include "bayeslogit/analysis/services/search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bayeslogit/analysis/search/model_average.hpp"
#include "bayeslogit/analysis/services/evidence.hpp"
#include "bayeslogit/inference/diagnostics/accuracy.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr double fewest_refits = 16;

SearchOptions resolve(const Study& study, const SearchRequest& request, Notes& notes, const Context& context) {
  const Model& model = study.model;
  if (model.encoding.passes_through_origin())
    fail(Fault::usage, "{} needs a model with an intercept. Train it without '0 +' or '- 1'.", Option{"search"});
  SearchOptions options{.model_prior = request.model_prior, .seed = request.seed, .effort = request.effort};
  options.method = refit_method(study, {request.method, request.seed, false, request.command},
                                options.work_budget() / fewest_refits, notes, context)
                       .method;
  // A search weighs evidences, and EP's are as good as the sampler's to within their own check.
  if (!request.method && model.method_was_chosen() && options.method == Method::sample && model.prior.is_normal())
    options.method = Method::ep;
  for (const std::string& typed : request.always)
    options.always.push_back(find_term(model.encoding, typed, Option{"always"}));
  return options;
}

void note_model(const Model& model, Notes& notes) {
  const PriorSettings& prior = model.prior;
  if (std::ranges::any_of(prior.terms, &TermPrior::is_learned)) {
    notes.emplace_back(
        "each learned scale stays as the whole model chose it. That flatters its term, and a term that was switched "
        "off costs nothing to keep, so its probability says nothing. Search a model without learned scales.");
  } else if (prior.is_learned()) {
    notes.emplace_back("every model keeps the prior scale that the whole model's evidence chose.");
  }
}

// The check of the leading model stands for all that matter.
void note_leading_fault(const Study& study, const SubsetFitter& fitter, const SearchOutcome& outcome,
                        const SearchRequest& request, Notes& notes, const Context& context) {
  context.report("checking", 0);
  const TermSet terms = outcome.search.leading(1).front().terms;
  const SubModel leading = keep_terms(study.data.encoding, study.model.prior, terms);
  Fit fit = refit(study.data, leading.encoding, leading.prior, fitter.fit(terms, fitter.whole(), context).laplace,
                  {outcome.options.method}, RefitChecks::all, context);
  // Only an average reads more of a fit than its evidence.
  if (auto& errors = fit.checks->refined; errors && !request.average) errors = {0, 0, errors->evidence_error};
  if (const auto fault = accuracy_fault(fit.method, *fit.checks)) {
    notes.push_back(
        message("for the leading model {}, so the evidences and probabilities may be off. For accurate ones, use {}.",
                *fault, with_method(request.command)));
  } else if (auto inaccuracy = request.method ? std::nullopt : known_inaccuracy(study.model, study.name)) {
    notes.push_back(std::move(*inaccuracy));
  }
}

void note_limits(const Search& found, const SearchOptions& options, Notes& notes) {
  const double more_effort = 4 * options.effort;
  if (found.chains && found.chains->largest_se() > poor_inclusion_se) {
    notes.push_back(message(
        "the chains have not settled: they differ by up to {:.2f} in an inclusion probability, whose standard "
        "error reaches {:.2g}. Give them longer with {} {:g}, or narrow the search with {}.",
        found.chains->largest_gap, found.chains->largest_se(), Option{"effort"}, more_effort, Option{"always"}));
  }
  if (!found.refits) return;
  const SearchRefits& refits = *found.refits;
  if (refits.count < found.models.size() && refits.share < 0.999) {
    notes.push_back(message(
        "{} would take long on all {} models, so it refitted {}, which hold {:.1f}% of the probability. The others "
        "have Laplace's log evidence, corrected from those refits to about {:.2g}; {} {:g} refits more.",
        Option{"method", name_of(options.method)}, with_commas(found.models.size()), with_commas(refits.count),
        100 * refits.share, refits.correction_error, Option{"effort"}, more_effort));
  }
  if (refits.short_of_target > 0) {
    notes.push_back(message("sampling fell short of its target in {}. Compare another {}, or narrow the prior.",
                            counted(refits.short_of_target, "model"), Option{"seed"}));
  }
}

}  // namespace

void require_searchable(const std::string& name, const Model& model) {
  require_evidence(name, model);
  require_supported(
      {.likelihood = &model.response.likelihood(), .has_groups = !model.encoding.groups.empty(), .is_search = true},
      Method::laplace);
}

SearchOutcome search(const Study& study, const SearchRequest& request, Notes& notes, const Context& context) {
  require_searchable(study.name, study.model);
  SearchOutcome outcome;
  const SearchOptions& options = outcome.options = resolve(study, request, notes, context);
  note_model(study.model, notes);

  context.report("fitting", 0);
  const SubsetFitter fitter(study.data, study.model.prior, context);
  const Search& found = outcome.search = search_models(fitter, options, context);
  if (options.method != Method::sample && request.method != Method::automatic)
    note_leading_fault(study, fitter, outcome, request, notes, context);
  note_limits(found, options, notes);
  if (!request.average) return outcome;

  ModelAverage average = average_models(found.models, fitter, options, context);
  if (average.coarse) {
    notes.push_back(message("to save time the average draws on only {}; {} {:g} allows more.",
                            counted(average.models, "model"), Option{"effort"}, 4 * options.effort));
  }
  Model& model = outcome.average.emplace(study.model);
  model.method = options.method;
  model.posterior = std::move(average.posterior);
  model.log_evidence = found.log_evidence;
  model.inclusion = found.inclusion;
  model.record.reset();
  return outcome;
}

}  // namespace bayeslogit
