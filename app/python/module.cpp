#include "bayeslogit/analysis/model/model_file.hpp"
#include "bayeslogit/commands/door.hpp"
#include "bayeslogit/data/design/checks/missing_codes.hpp"
#include "bayeslogit/data/table/frame.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "binding.hpp"
#include "comparisons.hpp"
#include "interruptible.hpp"

namespace bayeslogit::python {
namespace {

void define_errors(py::module_& module) {
  static const py::handle error_type = py::exception<Error>(module, "Error").release();
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Failure& failure) {
      PyErr_SetString(error_type.ptr(), failure.message().render(as_keyword).c_str());
    }
  });
}

std::optional<double> as_number(std::string_view text) {
  for (const char mark : {'.', ','}) {
    if (const Number number = read_number(text, mark)) return number.value;
  }
  return std::nullopt;
}

void save_with_record(const Model& model, const std::string& path, bool force, const std::string& record) {
  run_interruptibly([&](const Context&) {
    require_model_destination(path, force);
    Model recorded = model;
    recorded.training.python_record = record;
    save_model(recorded, path);
  });
}

void define_model(py::module_& module) {
  py::class_<Model, std::shared_ptr<Model>>(module, "Model")
      .def("comparisons", comparisons_of)
      .def("save", save_with_record)
      .def("to_bytes", [](const Model& self) { return py::bytes(model_bytes(self)); });
  module.def("load",
             [](const std::string& path) { return interruptibly([&](const Context&) { return load_model(path); }); });
  module.def("from_bytes", [](std::string_view bytes) { return model_from_bytes(bytes, "the pickled model"); });
}

void define(py::module_& module) {
  module.attr("version") = library_version();
  define_errors(module);
  cancel_work_at_exit();
  module.def("as_cell", as_cell).def("as_number", as_number);
  module.def("comparisons", comparisons_in);
  module.def("codes_among", [](const Texts& labels) { return codes_among(labels); });
  define_model(module);
  define_keywords(module);
  define_door(module);
}

}  // namespace
}  // namespace bayeslogit::python

PYBIND11_MODULE(_core, module) { bayeslogit::python::define(module); }
