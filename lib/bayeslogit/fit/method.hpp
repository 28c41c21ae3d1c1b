#pragma once

#include <array>
#include <string_view>

namespace bayeslogit {

// Each of the first three starts from the result of the one before. `automatic` asks for the first of them that is
// accurate, so a fitted model never has it.
enum class Method { laplace, ep, sample, automatic };

inline constexpr std::array<std::string_view, 3> method_names{"laplace", "ep", "sample"};

inline constexpr std::array<std::string_view, 4> method_choices{"laplace", "ep", "sample", "auto"};

inline std::string_view name_of(Method method) { return method_choices[static_cast<std::size_t>(method)]; }

}  // namespace bayeslogit
