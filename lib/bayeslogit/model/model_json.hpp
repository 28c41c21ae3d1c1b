// A model without its posterior, as JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "bayeslogit/model/model.hpp"

namespace bayeslogit {

nlohmann::json describe_model(const Model& model);

// Throws a std::exception if the parts are missing or do not fit together.
Model model_from_description(const nlohmann::json& json);

}  // namespace bayeslogit
