#include "bayeslogit/analysis/services/train.hpp"
#include "bayeslogit/analysis/misfit/checks.hpp"

#include <algorithm>

#include "bayeslogit/analysis/evidence/prior_conflict.hpp"
#include "bayeslogit/analysis/evidence/refit.hpp"
#include "bayeslogit/analysis/services/studies/train_study.hpp"
#include "bayeslogit/data/design/checks/diagnosis.hpp"
#include "bayeslogit/data/design/checks/group_checks.hpp"
#include "bayeslogit/data/design/checks/requirements.hpp"
#include "bayeslogit/data/design/groups/levels.hpp"
#include "bayeslogit/inference/fit/cost.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/stopwatch.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

std::vector<PriorClause> parse_priors(const TrainOptions& options) {
  std::vector<PriorClause> clauses;
  for (const std::string& text : options.priors) {
    require_supported(
        traits_of({.terms = {clauses.emplace_back(parse_prior(text)).prior}}, options.spec.whole_family()),
        options.method.value_or(Method::laplace));
  }
  return clauses;
}

Approximation maximum_likelihood(const Dataset& data, const EncodedRows& rows, const Context& context) {
  const Vector start = starting_point(data, rows.layout());
  require_maximum_likelihood(data, rows, context);
  Approximation fit;
  try {
    fit = fit_model({rows, data.response.likelihood(), Prior()}, start, {}, context).laplace;
  } catch (const Failure& error) {
    if (error.fault() == Fault::fit) refuse_joint_separation(rows, start, context);
    throw;
  }
  // Separated rows can recede until their pull is lost in the others' rounding, which looks like convergence.
  if (fit.gaussian.covariance->least_scaled_eigenvalue() < ill_conditioned)
    refuse_joint_separation(rows, start, context);
  return fit;
}

PriorSettings resolve_prior_settings(std::span<const PriorClause> clauses, const TrainOptions& options,
                                     const Encoding& encoding, Notes& notes) {
  PriorSettings settings = resolve_priors(clauses, options.prior_scale.value_or(default_prior_scale), encoding);
  const bool is_used = settings.uses_common_scale();
  const bool is_given = options.learn_prior_scale || options.prior_scale;
  if (!is_used && !clauses.empty() && (options.learn_prior_scale || settings.scale != default_prior_scale)) {
    notes.push_back(message("{} has no effect, since {} replaces the default prior for every term.",
                            Option{"prior-scale"}, Option{"prior"}));
  }
  settings.scale_is_learned = options.learn_prior_scale && is_used;
  settings.scale_may_widen = is_used && !is_given && std::ranges::all_of(clauses, [](const PriorClause& clause) {
                               return clause.term.has_value();
                             });
  require_supported(traits_of(settings, encoding.outcome.family), options.method.value_or(Method::laplace));
  return settings;
}

void note_prior_conflict(const Dataset& data, const PriorSettings& settings, const Approximation& laplace, Notes& notes,
                         const Context& context) {
  const auto effects = std::span(settings.terms).subspan(1);
  const auto scaled = std::ranges::count_if(effects, &TermPrior::uses_common_scale);
  if (settings.is_flat() || settings.is_learned() || (settings.scale_may_widen && scaled == std::ssize(effects)))
    return;
  const std::optional<PriorConflict> conflict = find_prior_conflict(data, settings, laplace, context);
  if (!conflict) return;
  const Message by_scale =
      settings.is_normal()
          ? message("Leave out {}, and the prior widens as far as the data call for", Option{"prior-scale"})
          : message("Use {} {:.2g}", Option{"prior-scale"}, conflict->factor * settings.scale);
  notes.push_back(message(
      "the data contradict the prior, which holds the estimates back: a prior {:.2g} times as wide gains "
      "{:.1f} in log evidence. {}.",
      conflict->factor, conflict->gain,
      scaled == std::ssize(effects) ? by_scale
                                    : message("Widen what you gave with {}, or leave it out", Option{"prior"})));
}

// What is known before any row is read.
ProblemTraits early_traits(std::span<const PriorClause> clauses, const TrainOptions& options, const Formula& formula) {
  const Family family = options.spec.whole_family(!formula.strata.empty());
  return {.likelihood = &OutcomeKind{family}.likelihood(),
          .proper_prior = std::ranges::none_of(clauses, &TermPrior::is_flat, &PriorClause::prior),
          .has_groups = !formula.groups.empty(),
          .on_several_ranks = !options.data.communicator->is_single(),
          .limits_memory = options.data.memory != BlockStore::unlimited};
}

void note_learned_levels(const Model& model, Notes& notes) {
  const Encoding& encoding = model.encoding;
  if (model.response.family == Family::multinomial || model.response.strata) return;
  for (std::size_t t = 1; t < encoding.terms.size(); ++t) {
    const Term& term = encoding.terms[t];
    if (!model.prior.terms[t].is_learned() || term.variables.size() > 1 ||
        !encoding.is_categorical(term.variables.front()) || encoding.width(term.variables.front()) < 4)
      continue;
    return notes.push_back(
        message("if the levels of {} are a sample of groups, write (1|{}) in {}. That gives their sd with its "
                "uncertainty, and scores new groups honestly.",
                quote(term.name), printable(term.name), Option{"formula"}));
  }
}

// Without any group terms, and under the prior's starting scales.
Approximation first_fit(const Dataset& data, const PriorSettings& settings, Notes& notes, const Context& context) {
  const EncodedRows rows(data, data.encoding);
  if (settings.is_flat()) return maximum_likelihood(data, rows, context);
  const Fit fit = fit_model({rows, data.response.likelihood(), make_prior(settings, data.encoding, rows.layout())},
                            starting_point(data, rows.layout()), {}, context);
  diagnose(data, rows, fit.laplace.gaussian, notes, context);
  return fit.laplace;
}

void train_plainly(const Dataset& data, const TrainOptions& options, Training& training, Notes& notes,
                   const Context& context) {
  Stopwatch stopwatch;
  Model& model = training.model;
  context.report("fitting", 0);
  Approximation laplace = first_fit(data, model.prior, notes, context);
  training.seconds.fit = stopwatch.lap();
  const std::optional<GroupTerms> groups = group_terms_of(data, model.encoding, model.prior);
  if (groups) note_awkward_groups(data, groups->columns, notes);
  note_learned_levels(model, notes);

  // The checks and the better methods suppose independent rows.
  const bool checks = options.checks && !data.survey;
  FinishOptions finish{data.survey ? Method::laplace : options.method, checks, options.seed};
  finish.retraining = {options.given, model.training.batches.front().files};
  finish.groups = groups ? &*groups : nullptr;
  laplace = finish_training(data, make_prior(model.prior, model.encoding, Layout(model.encoding)), std::move(laplace),
                            finish, training, notes, context);
  stopwatch.lap();
  if (checks && !groups) note_prior_conflict(data, model.prior, laplace, notes, context);
  if (checks) misfit::note_misfit(model, data, laplace.gaussian, notes, context);
  training.seconds.checks += stopwatch.lap();
}

}  // namespace

Training train(const TrainOptions& options, Notes& notes, const Context& context) {
  Stopwatch stopwatch;
  const std::vector<PriorClause> clauses = parse_priors(options);
  ModelSpec spec = options.spec;
  for (const PriorClause& clause : clauses) {
    if (clause.term) spec.mentioned.push_back(*clause.term);
    if (!clause.prior.is_scaled() && !clause.prior.is_flat()) spec.unscaled_priors.push_back(clause.term);
  }
  for (const NumericColumn& column : options.data.options.numeric) spec.mentioned.push_back(column.name);
  spec.vet_formula = [&](const Formula& formula) {
    require_supported_study(options, options.learn_prior_scale ||
                                         std::ranges::any_of(clauses, &TermPrior::is_learned, &PriorClause::prior));
    require_supported(early_traits(clauses, options, formula), options.method.value_or(Method::automatic));
  };
  const auto earlier_notes = std::ssize(notes);
  Dataset data = read_training_data(options.data, spec, notes, context);
  const auto notes_on_reading = std::ssize(notes);
  require_memory(data.encoding, matrix_copies(options.method.value_or(Method::laplace)));
  require_memory_for_groups(data, options.data.memory);
  Training training;
  training.level = options.level;
  Model& model = training.model;
  model.response = data.response;
  model.encoding = data.encoding;
  model.prior = resolve_prior_settings(clauses, options, data.encoding, notes);
  if (data.survey && model.prior.is_learned()) {
    fail(Fault::usage, "s() takes its smoothness from the evidence, and with {} there is none. Write spline(x, 5).",
         model.response.study.cause());
  }
  model.asked_method = options.method;
  model.training = {{describe_batch(options.data, data)},
                    data.table.reading,
                    data.table.has_header,
                    data.table.decimal_mark,
                    data.subset};
  model.training.batches.front().spec = options.given.recorded();
  training.seconds.read = stopwatch.lap();

  const PlainTraining fit = [&](const Dataset& table) { train_plainly(table, options, training, notes, context); };
  if (model.response.study.is_plain()) {
    fit(data);
  } else {
    train_study(data, fit, options.seed, training, notes, context);
  }
  // The gravest notes come first. Those are the fit's, and then the reader's from the last back, since it works from
  // the form of the file towards what its values mean.
  std::reverse(notes.begin() + earlier_notes, notes.begin() + notes_on_reading);
  std::rotate(notes.begin() + earlier_notes, notes.begin() + notes_on_reading, notes.end());
  return training;
}

}  // namespace bayeslogit
