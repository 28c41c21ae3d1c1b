// What a model says without any rows.
#include "bayeslogit/analysis/services/summary.hpp"
#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/output/describe.hpp"
#include "bayeslogit/output/render.hpp"
#include "binding.hpp"
#include "comparisons.hpp"
#include "interruptible.hpp"

namespace bayeslogit::python {
namespace {

const std::string& first_column_of(const Encoding& encoding, const Term& term) {
  return encoding.columns[encoding.inputs_of(term.variables.front()).front()].name;
}

py::dict inputs_of(const Model& model) {
  py::dict inputs;
  // This fixes their order.
  for (const Term& term : std::span(model.encoding.terms).subspan(1))
    inputs[py::str(first_column_of(model.encoding, term))] = py::list();
  for (const InputColumn& column : std::span(model.encoding.columns).first(model.encoding.read_columns())) {
    // Two levels and (missing) are all that a column of truth values can have.
    inputs[py::str(column.name)] = column.levels.size() <= 3 ? column.levels : Texts();
  }
  if (model.response.offset) inputs.attr("setdefault")(*model.response.offset, py::list());
  for (const std::string& name : model.response.strata_columns) inputs.attr("setdefault")(name, py::list());
  return inputs;
}

// The columns that are terms as they stand.
Texts plain_terms_of(const Encoding& encoding) {
  Texts plain;
  for (const Term& term : encoding.terms) {
    if (term.variables.size() != 1 || encoding.variables[term.variables.front()].transform != Transform::none) continue;
    const InputColumn& column = encoding.column_of(term.variables.front());
    if (!column.derivation) plain.push_back(column.name);
  }
  return plain;
}

// The categorical columns that have numbers for levels.
Texts coded_of(const Encoding& encoding) {
  Texts coded;
  for (const InputColumn& column : encoding.columns) {
    if (column.is_categorical() && column.numeric_levels && !column.is_grouping) coded.push_back(column.name);
  }
  return coded;
}

py::object asked_prior_scale(const PriorSettings& prior) {
  if (prior.scale_is_learned) return py::str("learn");
  const bool is_moot = !prior.uses_common_scale() && prior.scale == default_prior_scale;
  return prior.scale_may_widen || is_moot ? py::object(py::none()) : py::float_(prior.scale);
}

py::dict facts_of(const Model& model) {
  using namespace py::literals;
  const Response& response = model.response;
  py::list constants;
  for (const ConstantColumn& constant : model.encoding.constants) constants.append(constant.name);
  Notes notes;
  if (auto inaccuracy = known_inaccuracy(model)) notes.push_back(std::move(*inaccuracy));
  return py::dict(
      "inputs"_a = inputs_of(model), "plain_terms"_a = plain_terms_of(model.encoding),
      "coded"_a = coded_of(model.encoding), "constants"_a = constants, "target"_a = response.target,
      "family"_a = name_of(response.family), "link"_a = response.link->link_name(),
      "labels"_a = response.has_classes() ? response.shown_classes : Texts{response.negative, response.positive},
      "modelled_classes"_a = response.classes, "weights"_a = response.weights, "trials"_a = response.trials,
      "trials_are_non_events"_a = response.trials_are_non_events, "offset"_a = response.offset,
      "strata"_a = response.strata, "groups"_a = group_term_texts(model.encoding),
      "subset"_a = model.training.subset ? std::optional(model.training.subset->text) : std::nullopt,
      "comparisons"_a = comparisons_of(model), "method"_a = name_of(model.method),
      "asked_method"_a = model.asked_method ? std::optional(name_of(*model.asked_method)) : std::nullopt,
      "asked_prior_scale"_a = asked_prior_scale(model.prior), "notes"_a = render(notes, as_keyword),
      "imputes"_a = model.encoding.imputes, "command"_a = model.training.command,
      "python_record"_a = model.training.python_record);
}

py::tuple describe(const Model& model, double level, bool log_odds, int threads) {
  std::vector<Estimate> coefficients;
  std::string json;
  const std::string text = interruptibly(threads, [&](const Context& context) {
    Training training = recall_training(model, level, context);
    const Result result = describe_training(training, {.all = true, .log_odds = log_odds});
    json = json_text(result);
    coefficients = std::move(training.coefficients);
    return result.summary;
  });
  const Encoding& encoding = model.encoding;
  py::list rows;
  for (const Estimate& c : coefficients) {
    const Term& term = encoding.terms[c.term];
    rows.append(py::make_tuple(term.variables.size(), c.term == 0 ? "" : first_column_of(encoding, term),
                               py::make_tuple(c.name, c.mean, c.sd, c.lower, c.upper, c.p_positive)));
  }
  return py::make_tuple(text, rows, json);
}

Numbers covariance_of(const Model& model, int threads) {
  return interruptibly(threads, [&](const Context& context) {
    return numbers_of(coefficient_covariance(model.encoding, model.posterior.gaussian, context));
  });
}

std::pair<Texts, Numbers> draws_of(const Model& model, Index count, std::uint64_t seed) {
  return interruptibly(1, [&](const Context&) {
    const NamedDraws drawn = draw_coefficients(model, count, seed);
    return std::pair(drawn.names, numbers_of(drawn.draws));
  });
}

py::tuple levels_of(const Model& model, const std::string& group, double level, int threads) {
  const std::size_t t = find_group(model, group);
  const GroupTerm& term = model.encoding.groups[t];
  Texts levels;
  Numbers figures = interruptibly(threads, [&](const Context& context) {
    for (std::ptrdiff_t i = 0; i < term.levels(); ++i) levels.push_back(group_level_name(model.encoding, term, i));
    Numbers all;
    for (const Interval& x : estimate_levels(model, t, level, context))
      all.values.insert(all.values.end(), {x.mean, x.sd, x.lower, x.upper});
    return all;
  });
  py::list effects;
  for (const GroupEffect& effect : group_effects(model.encoding, term)) effects.append(effect.name);
  return py::make_tuple(levels, term.rows, effects, std::move(figures));
}

}  // namespace

void define_estimates(py::class_<Model>& model) {
  model.def("facts", facts_of)
      .def("describe", describe)
      .def("covariance", covariance_of)
      .def("draws", draws_of)
      .def("levels", levels_of);
}

}  // namespace bayeslogit::python
