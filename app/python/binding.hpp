// What the parts of bayeslogit._core share. Its types are in bayeslogit/_core.pyi. Arrays cross by the buffer protocol,
// so the module does not depend on a version of numpy.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bayeslogit/analysis/model/model.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit::python {

namespace py = pybind11;
using Texts = std::vector<std::string>;

// What numpy can view without a copy.
struct Numbers {
  std::vector<double> values;
};

// Column by column.
inline Numbers numbers_of(const Matrix& matrix) { return {{matrix.data(), matrix.data() + matrix.size()}}; }

template <class T>
T field(py::handle object, const char* name) {
  return object.attr(name).cast<T>();
}

// The place of a field's text among `names`, which Python has already checked.
inline std::size_t choice(py::handle object, const char* name, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, field<std::string>(object, name));
  if (found == names.end()) throw py::value_error(fmt::format("there is no such {}.", name));
  return found - names.begin();
}

// Python's wording: an option is a keyword argument, as in missing='impute'.
std::optional<std::string> as_keyword(const Option& option);

void define_training(py::module_& module, py::class_<Model>& model);
void define_estimates(py::class_<Model>& model);
void define_scoring(py::class_<Model>& model);
void define_questions(py::module_& module, py::class_<Model>& model);
void define_model_file(py::module_& module, py::class_<Model>& model);

}  // namespace bayeslogit::python
