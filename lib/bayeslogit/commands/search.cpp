// evidence --search: every subset of one model's terms, and their average.
#include <algorithm>

#include "bayeslogit/analysis/search/model_average.hpp"
#include "bayeslogit/analysis/search/search.hpp"
#include "bayeslogit/analysis/services/evidence.hpp"
#include "bayeslogit/commands/call.hpp"
#include "bayeslogit/data/design/checks/requirements.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr double fewest_refits = 16;

bool wants_average(const Spec& spec) { return spec.has("output") || spec.has("average"); }

SearchOptions search_options(const Call& call, const Study& study) {
  const Spec& spec = call.spec;
  const Model& model = study.model;
  if (model.encoding.passes_through_origin())
    fail(Fault::usage, "{} needs a model with an intercept. Train it without '0 +' or '- 1'.", Option{"search"});
  SearchOptions options{
      .model_prior = *spec.choice<ModelPrior>("model-prior"), .seed = call.seed(), .effort = *spec.number("effort")};
  options.method =
      refit_method(study, call.command_line(), options.work_budget() / fewest_refits, call.notes, call.context).method;
  // A search weighs evidences, and EP's are as good as the sampler's to within their own check.
  if (!spec.has("method") && model.method_was_chosen() && options.method == Method::sample && model.prior.is_normal())
    options.method = Method::ep;
  for (const std::string& typed : spec.list("always"))
    options.always.push_back(find_term(model.encoding, typed, Option{"always"}));
  return options;
}

void note_fixed_scales(const Model& model, Notes& notes) {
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
void note_leading_fault(const Call& call, const Study& study, const SubsetFitter& fitter, const Search& found,
                        Method method) {
  const Context& context = call.context;
  context.report("checking", 0);
  const TermSet terms = found.leading(1).front().terms;
  const SubModel leading = keep_terms(study.data.encoding, study.model.prior, terms);
  Fit fit = refit(study.data, leading.encoding, leading.prior, fitter.fit(terms, fitter.whole(), context).laplace,
                  {method}, RefitChecks::all, context);
  // Only an average reads more of a fit than its evidence.
  if (auto& errors = fit.checks->refined; errors && !wants_average(call.spec)) errors = {0, 0, errors->evidence_error};
  if (const auto fault = accuracy_fault(fit.method, *fit.checks)) {
    call.notes.push_back(
        message("for the leading model {}, so the evidences and probabilities may be off. For accurate ones, use {}.",
                *fault, with_method(call.command_line())));
  } else if (auto inaccuracy = call.spec.has("method") ? std::nullopt : known_inaccuracy(study.model, study.name)) {
    call.notes.push_back(std::move(*inaccuracy));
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

Model average_model(const Call& call, Model model, const SubsetFitter& fitter, const SearchOptions& options,
                    const Search& found) {
  ModelAverage average = average_models(found.models, fitter, options, call.context);
  if (average.coarse) {
    call.notes.push_back(message("to save time the average draws on only {}; {} {:g} allows more.",
                                 counted(average.models, "model"), Option{"effort"}, 4 * options.effort));
  }
  model.method = options.method;
  model.posterior = std::move(average.posterior);
  model.log_evidence = found.log_evidence;
  model.inclusion = found.inclusion;
  model.record.reset();
  return model;
}

}  // namespace

Answer search_subsets(Call& call) {
  const Spec& spec = call.spec;
  if (call.model_names().size() > 1)
    fail(Fault::usage, "{} takes one model. Name the one that has all the candidate terms.", Option{"search"});
  if (spec.has("refit") || spec.has("all")) {
    fail(Fault::usage, "{} and {} do not go with {}, which has {} and {}.", Option{"refit"}, Option{"all"},
         Option{"search"}, Option{"effort"}, Option{"top"});
  }
  const std::optional<std::string> path = call.output();
  if (path) require_not_an_input(*path, call.model_names());
  if (path) call.prepare_to_save(*path, call.files);
  Model model = call.load();
  require_evidence(call.model_name(), model);
  require_supported(
      {.likelihood = &model.response.likelihood(), .has_groups = !model.encoding.groups.empty(), .is_search = true},
      Method::laplace);
  const Study study = call.study(std::move(model));
  if (path) require_not_an_input(*path, study.data.table.files);
  const SearchOptions options = search_options(call, study);
  note_fixed_scales(study.model, call.notes);

  call.context.report("fitting", 0);
  require_memory(study.model.encoding);
  const SubsetFitter fitter(study.data, study.model.prior, call.context);
  const Search found = search_models(fitter, options, call.context);
  if (options.method != Method::sample && spec.text("method") != "auto")
    note_leading_fault(call, study, fitter, found, options.method);
  note_limits(found, options, call.notes);

  Answer answer{describe_search(study.model, options, found, spec.whole("top").value_or(spec.has("json") ? 100 : 10))};
  if (wants_average(spec))
    answer.model = std::make_shared<Model>(average_model(call, study.model, fitter, options, found));
  const bool has_summary = call.terminal && call.display(path.has_value()).summary;
  if (call.terminal && !has_summary) answer.summary.clear();
  if (has_summary && !path) answer.summary += "\nAdd -o FILE to save the model average.\n";
  if (path) call.save(answer, *path);
  if (has_summary && path)
    call.terminal->confirm(fmt::format("\nSaved {0}. Next: bayeslogit predict -m {0} DATA\n", printable(*path)));
  return answer;
}

}  // namespace bayeslogit
