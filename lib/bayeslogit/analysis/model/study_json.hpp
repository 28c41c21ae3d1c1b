// What a model's file keeps of a survey design and of imputation. A plain model's has none of it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "bayeslogit/analysis/model/model.hpp"

namespace bayeslogit {

nlohmann::json describe_study(const Model& model);

// The rest of the model must be read first. Throws std::invalid_argument unless this fits it.
void read_study(const nlohmann::json& json, Model& model);

}  // namespace bayeslogit
