// The model file, whose format is set out in docs/model-file.md.
#pragma once

#include <functional>
#include "bayeslogit/analysis/model/model.hpp"

namespace bayeslogit {

// Fails, and changes no file, unless the very bytes that it would write can be loaded.
void save_model(const Model& model, const std::string& path, const std::function<void()>& before_replacing = {});
Model load_model(const std::string& path);

// The same bytes, without a file. Errors call them `name`.
std::string model_bytes(const Model& model);
Model model_from_bytes(std::string_view bytes, const std::string& name);

// Fails now if save_model could not write there, or would replace a file that is not a model.
void require_model_destination(const std::string& path, bool force);

}  // namespace bayeslogit
