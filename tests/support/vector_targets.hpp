#pragma once

#include <doctest/doctest.h>
#include <hwy/targets.h>

#include <cstdint>
#include <functional>
#include <string>

namespace bayeslogit::testing {

// Runs `body` with the kernels of each instruction set that the library has and this machine runs.
inline void on_each_target(const std::function<void(std::int64_t target)>& body) {
  constexpr std::int64_t not_built = HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128;
  struct Restore {
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  } const restore;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if ((target & not_built) != 0) continue;
    hwy::SetSupportedTargetsForTest(target);
    INFO("target ", std::string(hwy::TargetName(target)));
    body(target);
  }
}

}  // namespace bayeslogit::testing
