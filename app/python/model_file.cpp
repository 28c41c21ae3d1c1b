// Models as files and as bytes.
#include "bayeslogit/analysis/model/model_file.hpp"

#include "binding.hpp"
#include "interruptible.hpp"

namespace bayeslogit::python {
namespace {

void save(const Model& model, const std::string& path, bool force, const std::string& record) {
  run_interruptibly(1, [&](const Context&) {
    require_model_destination(path, force);
    Model recorded = model;
    recorded.training.python_record = record;
    save_model(recorded, path);
  });
}

Model load(const std::string& path) {
  return interruptibly(1, [&](const Context&) { return load_model(path); });
}

}  // namespace

void define_model_file(py::module_& module, py::class_<Model>& model) {
  model.def("save", save).def("to_bytes", [](const Model& self) { return py::bytes(model_bytes(self)); });
  module.def("load", load);
  module.def("from_bytes", [](std::string_view bytes) { return model_from_bytes(bytes, "the pickled model"); });
}

}  // namespace bayeslogit::python
