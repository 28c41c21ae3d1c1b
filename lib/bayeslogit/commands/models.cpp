#include "bayeslogit/commands/models.hpp"

#include "bayeslogit/analysis/model/model_file.hpp"

namespace bayeslogit {

std::shared_ptr<const Model> open_model_file(const std::string& path) {
  return std::make_shared<const Model>(load_model(path));
}

void write_model_file(const Model& model, const std::string& path, bool force) {
  require_model_destination(path, force);
  save_model(model, path);
}

std::shared_ptr<const Model> unpack_model(std::string_view bytes, const std::string& name) {
  return std::make_shared<const Model>(model_from_bytes(bytes, name));
}

std::string pack_model(const Model& model) { return model_bytes(model); }

}  // namespace bayeslogit
