// What the parts of bayeslogit._core share. Its types are in bayeslogit/_core.pyi. Arrays cross by the buffer protocol,
// so the module does not depend on a version of numpy.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit::python {

namespace py = pybind11;
using Texts = std::vector<std::string>;

template <class T>
T field(py::handle object, const char* name) {
  return object.attr(name).cast<T>();
}

// Python's wording: an option is a keyword argument, as in missing='impute'.
std::optional<std::string> as_keyword(const Option& option);

void define_keywords(py::module_& module);
void define_door(py::module_& module);

}  // namespace bayeslogit::python
