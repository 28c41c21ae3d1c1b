// A model without its posterior's arrays, as JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <stdexcept>

#include "bayeslogit/analysis/model/model.hpp"

namespace bayeslogit {

nlohmann::json describe_model(const Model& model);

// A file whose checksum matches may still name something that only a later release has.
class UnknownName : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws that, or another std::exception if the parts are missing or do not fit together.
Model model_from_description(const nlohmann::json& json);

}  // namespace bayeslogit
