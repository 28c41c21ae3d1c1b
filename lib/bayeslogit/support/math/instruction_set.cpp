#include "bayeslogit/support/math/instruction_set.hpp"

namespace bayeslogit {

namespace {

// Highway can tell this too, but its shared library takes longer to load than a small command takes to run.
InstructionSet best_of_processor() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("pclmul")) return InstructionSet::baseline;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
    return InstructionSet::sse4;
  const bool has_avx512 =
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return has_avx512 ? InstructionSet::avx512 : InstructionSet::avx2;
#else
  return InstructionSet::baseline;
#endif
}

}  // namespace

InstructionSet& instruction_set() {
  static InstructionSet chosen = best_of_processor();
  return chosen;
}

}  // namespace bayeslogit
