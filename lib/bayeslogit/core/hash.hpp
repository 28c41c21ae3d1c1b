#pragma once

#include <bit>
#include <cstdint>

namespace bayeslogit {

// One step of a quick hash over words. It tells changed data from unchanged, and is no defence against forgery.
inline std::uint64_t mix(std::uint64_t state, std::uint64_t word) {
  state = (state ^ word) * 0x9E3779B97F4A7C15;
  return state ^ state >> 29;
}

inline std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value + 0.0); }  // −0 as 0

}  // namespace bayeslogit
