#include "bayeslogit/data/design/checks/missing_codes.hpp"
#include "bayeslogit/data/table/frame.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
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

void define(py::module_& module) {
  module.attr("version") = BAYESLOGIT_VERSION;
  define_errors(module);
  cancel_work_at_exit();
  module.def("as_cell", as_cell).def("as_number", as_number).def("list_items", list_items);
  module.def("comparisons", comparisons_in);
  module.def("codes_among", [](const Texts& labels) { return codes_among(labels); });
  py::class_<Numbers>(module, "Numbers", py::buffer_protocol()).def_buffer([](Numbers& numbers) {
    return py::buffer_info(numbers.values.data(), std::ssize(numbers.values));
  });
  py::class_<Model> model(module, "Model");
  define_training(module, model);
  define_estimates(model);
  define_scoring(model);
  define_questions(module, model);
  define_model_file(module, model);
}

}  // namespace
}  // namespace bayeslogit::python

PYBIND11_MODULE(_core, module) { bayeslogit::python::define(module); }
