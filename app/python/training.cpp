// fit and partial_fit.
#include "bayeslogit/analysis/services/study.hpp"
#include "bayeslogit/analysis/services/train.hpp"
#include "bayeslogit/analysis/services/update.hpp"
#include "bayeslogit/data/design/formula/formula.hpp"
#include "interruptible.hpp"
#include "lent_frame.hpp"

namespace bayeslogit::python {
namespace {

// So that the program takes a level such as NA for that level.
void spare_levels(Model& model) {
  std::erase_if(model.training.reading.missing_tokens, [&](const std::string& token) {
    const MissingTokens missing({&token, 1});
    const auto matches = [&](const std::string& text) { return missing.match(text); };
    const auto has_level = [&](const InputColumn& column) { return std::ranges::any_of(column.levels, matches); };
    return matches(model.response.positive) || matches(model.response.negative) ||
           std::ranges::any_of(model.response.shown_classes, matches) ||
           std::ranges::any_of(model.encoding.columns, has_level) ||
           std::ranges::any_of(model.encoding.constants, matches, &ConstantColumn::value);
  });
}

py::tuple finish(Model model, const Notes& notes) {
  if (!is_from_program(model)) spare_levels(model);
  return py::make_tuple(std::move(model), render(notes, as_keyword));
}

std::optional<Method> method_of(py::handle settings) {
  if (settings.attr("method").is_none()) return std::nullopt;
  return static_cast<Method>(choice(settings, "method", method_choices));
}

MissingPolicy policy_of(py::handle settings) {
  constexpr std::array<std::string_view, 3> policies{"drop", "error", "impute"};
  return static_cast<MissingPolicy>(choice(settings, "missing", policies));
}

ModelSpec spec_of(py::handle settings, py::handle outcome) {
  constexpr std::array<std::string_view, 3> link_names{"logit", "probit", "cloglog"};  // as in all_links()
  ModelSpec spec;
  spec.target = field<std::string>(outcome, "target");
  spec.family = static_cast<Family>(choice(outcome, "family", family_names));
  spec.order = field<Texts>(outcome, "order");
  spec.categorical = {*spec.target};  // the package has looked for codes among the classes, with its own remedies
  spec.weights = field<std::optional<std::string>>(outcome, "weights");
  spec.link = all_links()[choice(settings, "link", link_names)];
  spec.strata = field<std::optional<std::string>>(settings, "strata");
  spec.formula = field<std::optional<std::string>>(settings, "formula");
  spec.subset = field<std::optional<std::string>>(settings, "subset");
  spec.missing = policy_of(settings);
  const auto labels = field<Texts>(outcome, "labels");
  if (spec.family == Family::binomial) spec.positive = labels.at(1);
  spec.references = field<Texts>(settings, "references");
  return spec;
}

// A dot leaves no column out. Without one, the columns that the formula does not name are never read.
Texts columns_to_keep(const Frame& frame, const std::optional<std::string>& formula) {
  Texts names;
  for (const std::string& name : frame.column_names) names.push_back(as_cell(name));
  return !formula || parse_formula(*formula, names).has_dot ? names : Texts();
}

py::tuple train_on(py::handle columns, py::handle settings, py::handle outcome) {
  const LentFrame lent(columns);
  TrainOptions options;
  options.data = lent.source({.missing_tokens = {}});
  options.spec = spec_of(settings, outcome);
  options.spec.mentioned = columns_to_keep(lent.frame(), options.spec.formula);
  // Dates can be no predictors, so those that the subset uses are there for it alone.
  if (!options.spec.mentioned.empty()) options.spec.ignore = field<Texts>(columns, "compared_dates");
  options.priors = field<Texts>(settings, "priors");
  options.prior_scale = field<std::optional<double>>(settings, "prior_scale");
  options.learn_prior_scale = field<bool>(settings, "learns_prior_scale");
  options.method = method_of(settings);
  options.seed = field<std::uint64_t>(settings, "seed");
  Notes notes;
  Model model = interruptibly(field<int>(settings, "threads"),
                              [&](const Context& context) { return train(options, notes, context).model; });
  // A first batch need not hold the non-event.
  if (!model.response.has_classes()) model.response.negative = field<Texts>(outcome, "labels").front();
  model.training.reading.missing_tokens = usual_missing_tokens();
  return finish(std::move(model), notes);
}

py::tuple update_on(const Model& model, py::handle columns, py::handle settings,
                    const std::optional<std::string>& weights) {
  const LentFrame lent(columns);
  UpdateOptions options;
  options.data = lent.source(reading_of(model));
  options.rules = rules_for(model);
  options.rules.refuses_new_levels = field<bool>(settings, "refuses_new_levels");
  if (!model.encoding.imputes && policy_of(settings) == MissingPolicy::error)
    options.rules.missing = MissingPolicy::error;
  options.allow_repeat = true;
  options.method = method_of(settings);
  Notes notes;
  Model updated = interruptibly(field<int>(settings, "threads"), [&](const Context& context) {
    Model earlier = model;
    earlier.response.weights = weights;
    return update(std::move(earlier), options, notes, context).training.model;
  });
  return finish(std::move(updated), notes);
}

}  // namespace

void define_training(py::module_& module, py::class_<Model>& model) {
  module.def("train", train_on);
  model.def("update", update_on);
}

}  // namespace bayeslogit::python
