// Chooses among the versions of a kernel that Highway has compiled. Include it after hwy/highway.h.
#pragma once

#include <type_traits>

#include "bayeslogit/support/math/instruction_set.hpp"

namespace bayeslogit::kernels {

// A version that was not compiled is null.
template <class Kernel>
Kernel best_version(Kernel baseline, std::type_identity_t<Kernel> sse4, std::type_identity_t<Kernel> avx2,
                    std::type_identity_t<Kernel> avx512) {
  const InstructionSet set = instruction_set();
  if (avx512 && set >= InstructionSet::avx512) return avx512;
  if (avx2 && set >= InstructionSet::avx2) return avx2;
  return sse4 && set >= InstructionSet::sse4 ? sse4 : baseline;
}

}  // namespace bayeslogit::kernels

#define BEST_VERSION(kernel) \
  best_version(&HWY_STATIC_DISPATCH(kernel), HWY_CHOOSE_SSE4(kernel), HWY_CHOOSE_AVX2(kernel), HWY_CHOOSE_AVX3(kernel))
