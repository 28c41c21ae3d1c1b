// All that is known of model formats 1 and 2. The rest of the library reads only the current format.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>

namespace bayeslogit {

// Rewrites the key "model" of such a file as the current format has it. The arrays need no change.
void upgrade_description(nlohmann::json& description);

// Those formats hashed a number that was not finite, and then wrote null. This asks whether the checksum `matches` with
// such numbers put back.
bool matches_with_lost_numbers(nlohmann::json description, const std::function<bool(const nlohmann::json&)>& matches);

}  // namespace bayeslogit
