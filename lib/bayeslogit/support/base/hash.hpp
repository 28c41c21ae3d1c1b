#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace bayeslogit {

// One step of a quick hash over words. It tells changed data from unchanged, and is no defence against forgery.
inline std::uint64_t mix(std::uint64_t state, std::uint64_t word) {
  state = (state ^ word) * 0x9E3779B97F4A7C15;
  return state ^ state >> 29;
}

// For names. Long texts want a faster hash.
inline std::uint64_t hash_name(std::uint64_t state, std::string_view name) {
  for (const char byte : name) state = mix(state, static_cast<unsigned char>(byte));
  return mix(state, name.size());
}

inline std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value + 0.0); }  // −0 as 0

}  // namespace bayeslogit
