// bayeslogit._core, whose types are in bayeslogit/_core.pyi. Arrays cross by the buffer protocol, so the module does
// not depend on a version of numpy.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <map>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/stopwatch.hpp"
#include "bayeslogit/model/group_estimates.hpp"
#include "bayeslogit/model/model_file.hpp"
#include "bayeslogit/report/coefficient_table.hpp"
#include "bayeslogit/report/group_report.hpp"
#include "bayeslogit/report/model_text.hpp"
#include "bayeslogit/services/predict_frame.hpp"
#include "bayeslogit/services/study.hpp"
#include "bayeslogit/services/train.hpp"
#include "bayeslogit/services/update.hpp"

namespace bayeslogit::python {
namespace {

namespace py = pybind11;
using Texts = std::vector<std::string>;

// What numpy can view without a copy.
struct Numbers {
  std::vector<double> values;
};

template <class T>
T field(py::handle object, const char* name) {
  return object.attr(name).cast<T>();
}

// Python's wording: an option is a keyword argument, as in missing='impute'.
std::optional<std::string> as_keyword(const Option& option) {
  static const std::map<std::string_view, std::string> keywords{{option::force.name, "force=True"},
                                                                {option::formula.name, "formula"},
                                                                {option::method.name, "method"},
                                                                {option::missing.name, "missing"},
                                                                {option::prior.name, "prior"},
                                                                {option::prior_scale.name, "prior_scale"},
                                                                {option::seed.name, "seed"},
                                                                {option::subset.name, "subset"},
                                                                {option::new_levels.name, "new_levels"},
                                                                {option::weights.name, "sample_weight"}};
  const auto found = keywords.find(option.name);
  if (found == keywords.end()) return std::nullopt;
  return option.value.empty() ? found->second : fmt::format("{}='{}'", found->second, option.value);
}

// Runs work(context) without the GIL. It takes the GIL ten times a second, to let Python's signal handlers throw.
template <class Work>
auto interruptibly(int threads, const Work& work) {
  Stopwatch since_check;
  const auto check_signals = [&](const Progress&) {
    if (since_check.seconds() < 0.1) return;
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    since_check.lap();
  };
  const py::gil_scoped_release released;
  return work(Context{threads, check_signals});
}

// A _columns.Columns as a Frame. It keeps alive the arrays that it has lent, and must end with the GIL held.
class LentFrame {
 public:
  explicit LentFrame(py::handle columns) : columns_(columns) {
    frame_.name = "X";
    frame_.column_names = field<Texts>(columns, "names");
    frame_.rows = field<std::size_t>(columns, "rows");
    frame_.column = [this](std::size_t position, std::optional<ColumnType> type) { return lend(position, type); };
  }
  LentFrame(const LentFrame&) = delete;
  LentFrame& operator=(const LentFrame&) = delete;

  const Frame& frame() const { return frame_; }
  DataSource source(ReadOptions reading) const {
    DataSource source;
    source.paths = {"-"};
    source.options = std::move(reading);
    source.frame = &frame_;
    return source;
  }

 private:
  template <class T>
  const py::buffer_info& borrow(py::handle array) {
    const py::buffer_info& view = lent_.emplace_back(array.cast<py::buffer>().request());
    if (view.ndim != 1 || view.format != py::format_descriptor<T>::format() ||
        view.shape[0] != static_cast<py::ssize_t>(frame_.rows) || view.strides[0] % view.itemsize != 0) {
      throw py::type_error("a column has the wrong length or type.");
    }
    return view;
  }

  FrameColumn lend(std::size_t position, std::optional<ColumnType> type) {
    const py::gil_scoped_acquire gil;
    const std::optional<bool> as_levels = type ? std::optional(type == ColumnType::text) : std::nullopt;
    const py::object column = columns_.attr("take")(position, as_levels);
    if (!py::hasattr(column, "codes")) {
      const py::buffer_info& view = borrow<double>(column);
      return {static_cast<const double*>(view.ptr), view.strides[0] / view.itemsize};
    }
    const py::buffer_info& view = borrow<std::int32_t>(column.attr("codes"));
    if (view.strides[0] != view.itemsize) throw py::type_error("codes must be contiguous.");
    return {.codes = static_cast<const std::int32_t*>(view.ptr), .levels = field<Texts>(column, "names")};
  }

  py::handle columns_;
  Frame frame_;
  std::vector<py::buffer_info> lent_;
};

Model of_binary_outcome(Model model) {
  require_binary(model, "the Python class");
  return model;
}

bool is_from_program(const Model& model) { return !model.training.command.empty(); }

// What the program read as missing in training is missing in a frame too. Otherwise text means what it says.
ReadOptions reading_of(const Model& model) {
  return is_from_program(model) ? model.training.reading : ReadOptions{.missing_tokens = {}};
}

// So that the program takes a level such as NA for that level.
void spare_levels(Model& model) {
  std::erase_if(model.training.reading.missing_tokens, [&](const std::string& token) {
    const MissingTokens missing({&token, 1});
    const auto matches = [&](const std::string& text) { return missing.match(text); };
    const auto has_level = [&](const InputColumn& column) { return std::ranges::any_of(column.levels, matches); };
    return matches(model.response.positive) || matches(model.response.negative) ||
           std::ranges::any_of(model.encoding.columns, has_level) ||
           std::ranges::any_of(model.encoding.constants, matches, &ConstantColumn::value);
  });
}

py::tuple finish(Training training, const Notes& notes) {
  if (!is_from_program(training.model)) spare_levels(training.model);
  const std::string assessment = assessment_lines(training, false);
  return py::make_tuple(std::move(training.model), assessment, render(notes, as_keyword));
}

Method method_of(py::handle settings) {
  const auto found = std::ranges::find(method_choices, field<std::string>(settings, "method"));
  if (found == method_choices.end()) throw py::value_error("there is no such method.");
  return static_cast<Method>(found - method_choices.begin());
}

MissingPolicy policy_of(py::handle settings) {
  const auto name = field<std::string>(settings, "missing");
  return name == "drop" ? MissingPolicy::drop : name == "impute" ? MissingPolicy::impute : MissingPolicy::error;
}

py::tuple train_on(py::handle columns, py::handle settings, const std::string& target,
                   const std::pair<std::string, std::string>& labels, const std::optional<std::string>& weights,
                   bool stay_gaussian) {
  const LentFrame lent(columns);
  TrainOptions options;
  options.data = lent.source({.missing_tokens = {}});
  options.spec.target = target;
  options.spec.positive = labels.second;
  options.spec.weights = weights;
  options.spec.formula = field<std::optional<std::string>>(settings, "formula");
  options.spec.subset = field<std::optional<std::string>>(settings, "subset");
  options.spec.missing = policy_of(settings);
  for (const std::string& name : lent.frame().column_names) options.spec.mentioned.push_back(as_cell(name));
  options.priors = field<Texts>(settings, "priors");
  const auto scale = field<std::optional<double>>(settings, "prior_scale");
  options.prior_scale = scale.value_or(default_prior_scale);
  options.learn_prior_scale = !scale;
  options.method = method_of(settings);
  options.stay_gaussian = stay_gaussian;
  options.seed = field<std::uint64_t>(settings, "seed");
  Notes notes;
  Training training = interruptibly(field<int>(settings, "threads"),
                                    [&](const Context& context) { return train(options, notes, context); });
  training.model.response.negative = labels.first;  // which a first batch need not hold
  training.model.training.reading.missing_tokens = usual_missing_tokens();
  return finish(std::move(training), notes);
}

py::tuple update_on(const Model& model, py::handle columns, py::handle settings,
                    const std::optional<std::string>& weights) {
  const LentFrame lent(columns);
  UpdateOptions options;
  options.data = lent.source(reading_of(model));
  options.rules = rules_for(model);
  options.rules.refuses_new_levels = field<bool>(settings, "refuses_new_levels");
  const bool refuses = policy_of(settings) == MissingPolicy::error;
  options.rules.missing = model.encoding.imputes ? MissingPolicy::impute
                          : refuses              ? MissingPolicy::error
                                                 : MissingPolicy::drop;
  options.allow_repeat = true;
  options.method = method_of(settings);
  Notes notes;
  Update updated = interruptibly(field<int>(settings, "threads"), [&](const Context& context) {
    Model earlier = model;
    earlier.response.weights = weights;
    return update(std::move(earlier), options, notes, context);
  });
  return finish(std::move(updated.training), notes);
}

py::tuple predict_on(const Model& model, py::handle columns, py::handle settings, double level) {
  const LentFrame lent(columns);
  const FramePredictOptions options{reading_of(model), policy_of(settings) == MissingPolicy::error, level,
                                    field<bool>(settings, "refuses_new_levels")};
  Notes notes;
  FramePredictions out = interruptibly(field<int>(settings, "threads"), [&](const Context& context) {
    return predict_frame(model, lent.frame(), options, notes, context);
  });
  return py::make_tuple(py::make_tuple(Numbers{std::move(out.complement)}, Numbers{std::move(out.p)},
                                       Numbers{std::move(out.lower)}, Numbers{std::move(out.upper)}),
                        render(notes, as_keyword));
}

py::tuple describe(const Model& model, double level, bool log_odds, int threads) {
  std::vector<Estimate> coefficients;
  const std::string text = interruptibly(threads, [&](const Context& context) {
    coefficients = estimate_coefficients(model.encoding, model.posterior, level, context);
    return outcome_line(model) + prior_line(model) + "\n" +
           coefficient_table(model, coefficients, level, {log_odds, true}) +
           (model.posterior.groups ? "\n" + group_table(model, estimate_spreads(model, level), level) : "");
  });
  py::list rows;
  for (const Estimate& c : coefficients) {
    const std::vector<std::size_t>& variables = model.encoding.terms[c.term].variables;
    const std::string column =
        variables.empty() ? "" : model.encoding.columns[model.encoding.inputs_of(variables.front()).front()].name;
    rows.append(py::make_tuple(column, py::make_tuple(c.name, c.mean, c.sd, c.lower, c.upper, c.p_positive)));
  }
  return py::make_tuple(text, rows);
}

Numbers covariance_of(const Model& model, int threads) {
  return interruptibly(threads, [&](const Context& context) {
    const Matrix covariance = coefficient_covariance(model.encoding, model.posterior.gaussian, context);
    return Numbers{{covariance.data(), covariance.data() + covariance.size()}};
  });
}

py::dict facts_of(const Model& model) {
  using namespace py::literals;
  py::dict inputs;
  const std::span<const InputColumn> columns = model.encoding.columns;
  for (const InputColumn& column : columns.first(model.encoding.read_columns()))
    inputs[py::str(column.name)] = column.levels;
  const Response& response = model.response;
  if (response.offset && std::ranges::count(columns, *response.offset, &InputColumn::name) == 0)
    inputs[py::str(*response.offset)] = py::list();
  py::list constants;
  for (const ConstantColumn& constant : model.encoding.constants) constants.append(constant.name);
  return py::dict("inputs"_a = inputs, "constants"_a = constants, "target"_a = response.target,
                  "labels"_a = py::make_tuple(response.negative, response.positive), "weights"_a = response.weights,
                  "trials"_a = response.trials, "trials_are_non_events"_a = response.trials_are_non_events,
                  "subset"_a = model.training.subset ? std::optional(model.training.subset->text) : std::nullopt,
                  "method"_a = name_of(model.method),
                  "prior_scale"_a = model.prior.scale_is_learned ? std::nullopt : std::optional(model.prior.scale),
                  "imputes"_a = model.encoding.imputes, "log_evidence"_a = model.log_evidence);
}

// A model file keeps the evidence, and none of the checks.
std::string stored_assessment(const Model& model) {
  if (!model.log_evidence) return "";
  Training training;
  training.model = model;
  return assessment_lines(training, false);
}

void define(py::module_& module) {
  using Released = py::call_guard<py::gil_scoped_release>;
  module.attr("version") = BAYESLOGIT_VERSION;
  static const py::handle error_type = py::exception<Error>(module, "Error").release();
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Failure& failure) {
      PyErr_SetString(error_type.ptr(), failure.message().render(as_keyword).c_str());
    }
  });
  py::class_<Numbers>(module, "Numbers", py::buffer_protocol()).def_buffer([](Numbers& numbers) {
    return py::buffer_info(numbers.values.data(), std::ssize(numbers.values));
  });
  py::class_<Model>(module, "Model")
      .def("facts", facts_of)
      .def("describe", describe)
      .def("stored_assessment", stored_assessment)
      .def("covariance", covariance_of)
      .def("predict", predict_on)
      .def("update", update_on)
      .def("to_bytes", [](const Model& model) { return py::bytes(model_bytes(model)); })
      .def(
          "save",
          [](const Model& model, const std::string& path, bool force) {
            require_model_destination(path, force);
            save_model(model, path);
          },
          Released());
  module.def("train", train_on);
  module.def(
      "load", [](const std::string& path) { return of_binary_outcome(load_model(path)); }, Released());
  module.def("from_bytes",
             [](std::string_view bytes) { return of_binary_outcome(model_from_bytes(bytes, "the pickled model")); });
  module.def("as_cell", as_cell);
  module.def("as_number", [](std::string_view text) -> std::optional<double> {
    for (const char mark : {'.', ','}) {
      if (const Number number = read_number(text, mark)) return number.value;
    }
    return std::nullopt;
  });
}

}  // namespace
}  // namespace bayeslogit::python

PYBIND11_MODULE(_core, module) { bayeslogit::python::define(module); }
