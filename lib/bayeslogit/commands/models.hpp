// Keeping the models that the door gives and takes. A front end needs no more of them than this, and so no Eigen.
// That matters for R, whose own compiler flags could change how Eigen allocates.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace bayeslogit {

struct Model;

std::shared_ptr<const Model> open_model_file(const std::string& path);
// Unless it is forced, it replaces no file that is not a model.
void write_model_file(const Model& model, const std::string& path, bool force);

// The same bytes, without a file. Errors call them `name`.
std::shared_ptr<const Model> unpack_model(std::string_view bytes, const std::string& name);
std::string pack_model(const Model& model);

}  // namespace bayeslogit
