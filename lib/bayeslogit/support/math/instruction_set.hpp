#pragma once

namespace bayeslogit {

// The vector instructions for which the kernels are compiled, in rising order. On arm64 the baseline has NEON.
enum class InstructionSet { baseline, sse4, avx2, avx512 };

// At first the best that this processor has. Tests lower it, to run the other kernels too.
InstructionSet& instruction_set();

}  // namespace bayeslogit
