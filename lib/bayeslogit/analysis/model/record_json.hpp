#pragma once

#include <nlohmann/json_fwd.hpp>
#include "bayeslogit/analysis/model/fit_record.hpp"

namespace bayeslogit {

nlohmann::json describe_record(const FitRecord& record);
FitRecord record_from(const nlohmann::json& json);

nlohmann::json describe_accuracy(const Accuracy& errors);
Accuracy accuracy_from(const nlohmann::json& json);

}  // namespace bayeslogit
