// What every --json output shares.
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

#include "bayeslogit/output/flags.hpp"

namespace bayeslogit {

using Json = nlohmann::ordered_json;

inline Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

inline Json notes_json(const Notes& notes) { return render(notes, as_flag); }

// 59, not 59.0.
inline Json count_json(double value) {
  return value == std::floor(value) && value < 0x1p53 ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace bayeslogit
