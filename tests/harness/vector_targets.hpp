#pragma once

#include <doctest/doctest.h>

#include <functional>

#include "bayeslogit/support/math/instruction_set.hpp"

namespace bayeslogit::testing {

// Runs `body` with the kernels of each instruction set that this machine runs.
inline void on_each_target(const std::function<void()>& body) {
  struct Restore {
    InstructionSet best = instruction_set();
    ~Restore() { instruction_set() = best; }
  } const restore;
  for (int set = 0; set <= static_cast<int>(restore.best); ++set) {
    instruction_set() = static_cast<InstructionSet>(set);
    INFO("instruction set ", set);
    body();
  }
}

// Without vectors, the kernels for decimals decline every cell.
inline bool has_vectors() {
#ifdef __aarch64__
  return true;
#else
  return instruction_set() != InstructionSet::baseline;
#endif
}

}  // namespace bayeslogit::testing
