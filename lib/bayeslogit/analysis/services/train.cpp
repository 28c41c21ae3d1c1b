#include <algorithm>

#include "bayeslogit/analysis/evidence/prior_conflict.hpp"
#include "bayeslogit/analysis/evidence/refit.hpp"
#include "bayeslogit/analysis/misfit/checks.hpp"
#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/data/design/checks/diagnosis.hpp"
#include "bayeslogit/data/design/checks/group_checks.hpp"
#include "bayeslogit/data/design/checks/requirements.hpp"
#include "bayeslogit/data/design/groups/levels.hpp"
#include "bayeslogit/inference/fit/cost.hpp"
#include "bayeslogit/inference/fit/row_space.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/stopwatch.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

ModelSpec model_spec(const Spec& spec) {
  ModelSpec columns;
  columns.target = spec.text("target");
  columns.positive = spec.text("positive");
  columns.formula = spec.text("formula");
  columns.trials = spec.text("trials");
  columns.weights = spec.text("weights");
  columns.offset = spec.text("offset");
  columns.subset = spec.text("subset");
  columns.ignore = spec.list("ignore");
  columns.categorical = spec.list("categorical");
  columns.references = spec.list("ref");
  columns.missing = *spec.choice<MissingPolicy>("missing");
  columns.family = *spec.choice<Family>("family");
  columns.link = all_links()[*spec.choice("link")];
  columns.order = spec.list("order");
  columns.strata = spec.text("strata");
  columns.study = {spec.text("sampling-weights"), spec.text("cluster"), spec.text("design-strata"),
                   spec.text("imputations"), spec.list("auxiliary")};
  columns.allows_fractions = spec.has("allow-fractions");
  return columns;
}

Method method_or(const Spec& spec, Method otherwise) { return spec.choice<Method>("method").value_or(otherwise); }

// It also tells `columns` what the priors say of them.
std::vector<PriorClause> parse_priors(const Spec& spec, ModelSpec& columns) {
  std::vector<PriorClause> clauses;
  for (const std::string& text : spec.list("prior")) {
    const PriorClause& clause = clauses.emplace_back(parse_prior(text));
    require_supported(traits_of({.terms = {clause.prior}}, columns.whole_family()), method_or(spec, Method::laplace));
    if (clause.term) columns.mentioned.push_back(*clause.term);
    if (!clause.prior.is_scaled() && !clause.prior.is_flat()) columns.unscaled_priors.push_back(clause.term);
  }
  return clauses;
}

// Fails at a method or a prior that a survey's design or imputations rule out.
void require_supported_study(const Spec& spec, StudyDesign study, std::span<const PriorClause> clauses,
                             const Communicator& communicator) {
  study.makes_imputations = spec.text("missing") == "multiple";
  if (study.is_plain()) return;
  if (!communicator.is_single())
    fail(Fault::usage, "{} does not work under MPI. Run `bayeslogit train` on one machine.", study.cause());
  if (spec.text("prior-scale") == "learn" ||
      std::ranges::any_of(clauses, &TermPrior::is_learned, &PriorClause::prior)) {
    fail(Fault::usage, "a prior scale is learned from the evidence, and with {} there is none. Give it as a number.",
         study.cause());
  }
  const Method method = method_or(spec, Method::automatic);
  if (study.is_survey() && method != Method::laplace && method != Method::automatic) {
    fail(Fault::usage, "{} does not go with {}, whose intervals come from the design. Leave it out.",
         Option{"method", name_of(method)}, study.cause());
  }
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

PriorSettings resolve_prior_settings(std::span<const PriorClause> clauses, const Spec& spec, const Encoding& encoding,
                                     Notes& notes) {
  PriorSettings settings = resolve_priors(clauses, spec.number("prior-scale").value_or(default_prior_scale), encoding);
  const bool is_used = settings.uses_common_scale();
  const bool is_given = spec.has("prior-scale");
  const bool learns = spec.text("prior-scale") == "learn";
  if (!is_used && !clauses.empty() && (learns || settings.scale != default_prior_scale)) {
    notes.push_back(message("{} has no effect, since {} replaces the default prior for every term.",
                            Option{"prior-scale"}, Option{"prior"}));
  }
  settings.scale_is_learned = learns && is_used;
  settings.scale_may_widen = is_used && !is_given && std::ranges::all_of(clauses, [](const PriorClause& clause) {
                               return clause.term.has_value();
                             });
  require_supported(traits_of(settings, encoding.outcome.family), method_or(spec, Method::laplace));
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

void note_learned_levels(const Model& model, Notes& notes) {
  const Encoding& encoding = model.encoding;
  if (model.response.has_weights_by_class() || model.response.strata) return;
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

// If so, it needs no M × M matrix.
bool fits_in_row_space(const Dataset& data, const PriorSettings& settings) {
  if (!data.response.study.is_plain() || !data.encoding.groups.empty()) return false;
  const Layout layout(data.encoding);
  if (static_cast<Index>(data.totals.rows_used) > layout.shape.features()) return false;
  const EncodedRows rows(data, data.encoding);
  return RowSpace::suits({rows, data.response.likelihood(), make_prior(settings, data.encoding, layout)}, {});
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

void train_plainly(const Dataset& data, const Spec& spec, Training& training, Notes& notes, const Context& context) {
  Stopwatch stopwatch;
  Model& model = training.model;
  context.report("fitting", 0);
  Approximation laplace = first_fit(data, model.prior, notes, context);
  training.seconds.fit = stopwatch.lap();
  const std::optional<GroupTerms> groups = group_terms_of(data, model.encoding, model.prior);
  if (groups) note_awkward_groups(data, groups->columns, notes);
  note_learned_levels(model, notes);

  // The checks and the better methods suppose independent rows.
  const bool checks = !spec.has("no-checks") && !data.survey;
  FinishOptions finish{data.survey ? Method::laplace : spec.choice<Method>("method"), checks, *spec.whole("seed")};
  finish.retraining = {spec, model.training.batches.front().files};
  finish.groups = groups ? &*groups : nullptr;
  laplace = finish_training(data, make_prior(model.prior, model.encoding, Layout(model.encoding)), std::move(laplace),
                            finish, training, notes, context);
  stopwatch.lap();
  if (checks && !groups) note_prior_conflict(data, model.prior, laplace, notes, context);
  if (checks)
    misfit::note_misfit(model, data, laplace.gaussian, notes, context, spec.has("output") ? *spec.text("output") : "");
  training.seconds.checks += stopwatch.lap();
}

}  // namespace

Training train(const Spec& spec, DataSource source, Notes& notes, const Context& context, bool keeps_every_column) {
  Stopwatch stopwatch;
  ModelSpec columns = model_spec(spec);
  columns.keeps_every_column = keeps_every_column;
  const std::vector<PriorClause> clauses = parse_priors(spec, columns);
  for (const std::string& name : spec.list("numeric")) source.options.numeric.push_back({name});
  for (const NumericColumn& column : source.options.numeric) columns.mentioned.push_back(column.name);
  // What is known before any row is read.
  columns.vet_formula = [&](const Formula& formula) {
    require_supported_study(spec, columns.study, clauses, *source.communicator);
    const Family family = columns.whole_family(!formula.strata.empty());
    require_supported({.likelihood = &OutcomeKind{family}.likelihood(),
                       .family = name_of(family),
                       .proper_prior = std::ranges::none_of(clauses, &TermPrior::is_flat, &PriorClause::prior),
                       .has_groups = !formula.groups.empty(),
                       .on_several_ranks = !source.communicator->is_single(),
                       .limits_memory = source.memory != BlockStore::unlimited},
                      method_or(spec, Method::automatic));
  };
  const auto earlier_notes = std::ssize(notes);
  Dataset data = read_training_data(source, columns, notes, context);
  const auto notes_on_reading = std::ssize(notes);
  require_memory_for_groups(data, source.memory);
  Training training;
  training.level = *spec.number("level");
  Model& model = training.model;
  model.response = data.response;
  model.encoding = data.encoding;
  model.prior = resolve_prior_settings(clauses, spec, data.encoding, notes);
  if (!fits_in_row_space(data, model.prior))
    require_memory(data.encoding, matrix_copies(method_or(spec, Method::laplace)));
  if (data.survey && model.prior.is_learned()) {
    fail(Fault::usage, "s() takes its smoothness from the evidence, and with {} there is none. Write spline(x, 5).",
         model.response.study.cause());
  }
  model.asked_method = spec.choice<Method>("method");
  model.training = {
      {describe_batch(source, data)}, data.table.reading, data.table.has_header, data.table.decimal_mark, data.subset};
  model.training.batches.front().spec = spec.recorded();
  training.seconds.read = stopwatch.lap();

  const PlainTraining fit = [&](const Dataset& table) { train_plainly(table, spec, training, notes, context); };
  if (model.response.study.is_plain()) {
    fit(data);
  } else {
    train_study(data, fit, *spec.whole("seed"), training, notes, context);
  }
  // The gravest notes come first. Those are the fit's, and then the reader's from the last back, since it works from
  // the form of the file towards what its values mean.
  std::reverse(notes.begin() + earlier_notes, notes.begin() + notes_on_reading);
  std::rotate(notes.begin() + earlier_notes, notes.begin() + notes_on_reading, notes.end());
  return training;
}

}  // namespace bayeslogit
