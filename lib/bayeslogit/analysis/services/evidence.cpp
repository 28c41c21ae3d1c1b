#include "bayeslogit/analysis/services/evidence.hpp"

#include <algorithm>

#include "bayeslogit/analysis/effects/column_editor.hpp"
#include "bayeslogit/analysis/effects/effects.hpp"
#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/data/design/formula/formula.hpp"
#include "bayeslogit/data/design/groups/levels.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t most_column_refits = 12;

// Every smooth learns a scale, so that calls for no note.
bool learns_more_than_smoothness(const Model& model) {
  for (std::size_t t = 0; t < model.prior.terms.size(); ++t) {
    if (model.prior.terms[t].is_learned() && !model.encoding.has_smooth(t)) return true;
  }
  return model.prior.scale_is_learned;
}

RefitSummary summary_of(const Study& study, Method method, Fit& fit, Notes& notes) {
  const Model& model = study.model;
  const bool matches_saved = method == model.method && !model.training.is_updated();
  if (model.training.is_updated()) {
    notes.push_back(
        message("{} is fitted again to the rows of its {} batches at once, which gives a log evidence of {:.2f}; "
                "the batches added up to {:.2f}.",
                printable(study.name), model.training.batches.size(), fit.log_evidence, *model.log_evidence));
  }
  if (fit.sampling && !fit.sampling->reached_target) {
    notes.push_back(
        message("sampling fell short of its target for {}: its log evidence has a standard error of {:.2g}.",
                printable(study.name), fit.sampling->log_evidence_se));
  }
  // With group terms a check has some noise, and a second one should not contradict the first.
  if (matches_saved && model.posterior.groups && model.record && model.record->check) {
    fit.checks->laplace = *model.record->check;
    if (method == Method::corrected) fit.checks->refined = model.record->refined_check;
  }
  return {study.name,
          method,
          fit.posterior.gaussian.size() + Hyperprior(model.prior.groups).size(),
          study.data.totals,
          matches_saved ? *model.log_evidence : fit.log_evidence,
          model.prior.is_learned(),
          std::move(*fit.checks)};
}

}  // namespace

std::optional<Message> why_no_evidence(const std::string& name, const Model& model) {
  if (model.is_average()) {
    return message(
        "{} is an average of many models, which has no terms of its own to test. Name the model that was searched.",
        printable(name));
  }
  if (model.is_study()) {
    return message(
        "{} was trained with {}, so it has no evidence by which to rank models. Train one model with all the terms, "
        "and {} tests each.",
        printable(name), model.response.study.cause(), Option::command("evidence"));
  }
  if (!model.log_evidence) {
    return message(
        "{} has a flat prior, under which there is no evidence and no Bayes factor. Train it again without {}.",
        printable(name), Option{"prior", "flat"});
  }
  if (model.training.has_forgotten()) {
    return message(
        "{} was updated with {}, so no fit to a set of rows stands for it. Train a model on the recent rows and test "
        "that.",
        printable(name), Option{"forget"});
  }
  return std::nullopt;
}

void require_evidence(const std::string& name, const Model& model) {
  if (const auto obstacle = why_no_evidence(name, model)) throw Failure(Fault::data, *obstacle);
}

RefitMethod refit_method(const Study& study, const CommandLine& command, double cycles, Notes& notes,
                         const Context& context) {
  const Model& model = study.model;
  require_evidence(study.name, model);
  // An update's prior is a Gaussian, so its method may not suit the first prior, from which refits start. And one that
  // was chosen for the last batch says nothing of all the rows.
  const ProblemTraits traits = traits_of(model.prior, model.response.family);
  const bool must_choose =
      why_unsupported(traits, model.method) || (model.training.is_updated() && model.method_was_chosen());
  const std::optional<Method> asked = command.spec.choice<Method>("method");
  const std::uint64_t seed = *command.spec.whole("seed");
  const Method method = asked.value_or(must_choose ? Method::automatic : model.method);
  require_supported(traits, method);
  if (method != Method::automatic) return {method, !asked && model.method_was_chosen(), seed};

  const EncodedRows rows(study.data, model.encoding);
  const Prior prior = make_prior(model.prior, model.encoding, rows.layout());
  const std::optional<GroupTerms> groups = group_terms_of(study.data, model.encoding, model.prior);
  const MethodChoice choice =
      choose_method({rows, model.response.likelihood(), prior, groups ? &*groups : nullptr},
                    model.posterior.gaussian.mean, checked_quantities(model.encoding, rows.layout()),
                    {.cycles = cycles, .aim = asked ? Aim::promise : Aim::good}, context);
  if (choice.shortfall) notes.push_back(shortfall_note(choice.method, *choice.shortfall, command));
  return {choice.method, true, seed};
}

RefitMethod method_for_terms(const Study& study, const CommandLine& command, Notes& notes, const Context& context) {
  if (const std::size_t terms = study.model.encoding.terms.size(); terms > most_coefficients) {
    fail(Fault::data,
         "{} has {} terms, and at most 20,000 can be tested one by one. Its summary shows every coefficient.",
         printable(study.name), with_commas(terms - 1));
  }
  // The model is fitted with and without each term, at three prior scales.
  const double fits = 3 * static_cast<double>(study.model.encoding.terms.size());
  return refit_method(study, command, cycles_per_minute / fits, notes, context);
}

RefitSummary summarise_refit(const Study& study, const RefitMethod& how, Notes& notes, const Context& context) {
  const Model& model = study.model;
  context.report("refitting", 0);
  Fit fit =
      refit(study.data, model.encoding, model.prior, model.posterior.gaussian.mean, how, RefitChecks::all, context);
  return summary_of(study, how.method, fit, notes);
}

RefitSummary summarise_refit(const Study& study, const CommandLine& command, Notes& notes, const Context& context) {
  return summarise_refit(study, refit_method(study, command, cycles_per_minute, notes, context), notes, context);
}

std::optional<double> joint_log_bf(const Study& study, const ModelEvidence& evidence,
                                   std::span<const std::size_t> columns, const RefitMethod& how, std::size_t& refits,
                                   const Context& context) {
  const Encoding& encoding = study.model.encoding;
  std::vector<bool> kept(encoding.terms.size() + encoding.groups.size(), true);
  std::vector<std::string> dropped;
  for (std::size_t t = 1; t < encoding.terms.size(); ++t) {
    kept[t] = !uses_columns(encoding, encoding.terms[t], columns);
    if (!kept[t]) dropped.push_back(encoding.terms[t].name);
  }
  if (dropped.empty()) return std::nullopt;
  const auto tested = std::ranges::find(evidence.terms, dropped.front(), &TermEvidence::term);
  if (dropped.size() == 1 && tested != evidence.terms.end() && tested->factors) return tested->factors->log_bf;
  if (refits == 0) return std::nullopt;
  --refits;
  const SubModel without = keep_terms(encoding, study.model.prior, kept);
  const Fit fit = refit(study.data, without.encoding, without.prior,
                        starting_point(study.data, Layout(without.encoding)), how, RefitChecks::none, context);
  return evidence.summary.log_evidence - fit.log_evidence;
}

ModelEvidence model_evidence(const Study& study, const CommandLine& command, Notes& notes, const Context& context,
                             std::optional<RefitMethod> how) {
  const Model& model = study.model;
  if (!how) how = method_for_terms(study, command, notes, context);
  const Method method = how->method;
  const bool always_refit = command.spec.has("refit");
  const TermTestOptions testing{*how, always_refit ? std::optional(true) : std::nullopt};
  TermsEvidence found = test_terms(study.data, model.prior, model.posterior.gaussian.mean, testing, context);
  const double fit = found.whole.log_likelihood
                         ? *found.whole.log_likelihood
                         : model.response.likelihood()
                               .at(EncodedRows(study.data, model.encoding), found.whole.posterior.gaussian.mean,
                                   Derivatives::first, context)
                               .value;
  ModelEvidence evidence;
  evidence.summary = summary_of(study, method, found.whole, notes);
  evidence.log_likelihood = fit;
  evidence.bic = -2 * fit + static_cast<double>(evidence.summary.size) * std::log(study.data.totals.trials);
  evidence.terms = std::move(found.terms);
  evidence.refitted = found.refitted;
  std::size_t refits = always_refit ? SIZE_MAX : evidence.refitted ? most_column_refits : 0;
  for (const std::size_t c : movable_columns(model.encoding)) {
    const auto terms = std::ranges::count_if(model.encoding.terms,
                                             [&](const Term& term) { return uses_column(model.encoding, term, c); });
    evidence.columns.push_back(
        {c, static_cast<std::size_t>(terms), joint_log_bf(study, evidence, {&c, 1}, *how, refits, context)});
  }
  if (!evidence.refitted) {
    notes.push_back(
        message("refitting without each term would take long, so these Bayes factors come from the fitted Gaussian "
                "(Savage-Dickey) and have no leave-one-out gains. {} does the refits.",
                Option{"refit"}));
  }
  if (const auto fault = accuracy_fault(method, evidence.summary.checks);
      fault && command.spec.text("method") != "auto") {
    notes.push_back(message("{}, so a Bayes factor near a label's edge is unsafe. For accurate ones, use {}.", *fault,
                            with_method(command)));
  }
  if (learns_more_than_smoothness(model)) {
    notes.emplace_back(
        "the refits keep the prior scales that training learned. That favours the terms that it kept, and leaves those "
        "that it switched off inconclusive.");
  }
  return evidence;
}

}  // namespace bayeslogit
