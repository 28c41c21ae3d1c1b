// Base64 with padding (RFC 4648).
#pragma once

#include <span>
#include <string>

namespace bayeslogit {

constexpr std::size_t base64_size(std::size_t bytes) { return (bytes + 2) / 3 * 4; }

std::string to_base64(std::span<const std::byte> bytes);

// `out` has room for three bytes for every four letters. Returns how many it holds. Throws std::invalid_argument.
std::size_t from_base64(std::string_view text, std::byte* out);

}  // namespace bayeslogit
