// The one rule by which the ids of groups and of matched sets are compared.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace bayeslogit {

// The same for all spellings of one id. Whole numbers match by value, so 001, 1 and 1.0 are one id. Others match by
// spelling, so 1.1 and 1.10 are two.
std::string id_key(std::string_view cell, char decimal_mark);

// Likewise for a set that several columns name, from the key of each.
std::string set_key(std::span<const std::string> keys);

}  // namespace bayeslogit
