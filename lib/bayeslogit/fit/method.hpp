#pragma once

#include <array>
#include <string_view>

namespace bayeslogit {

// Each starts from the result of the one before.
enum class Method { laplace, ep, sample };

inline constexpr std::array<std::string_view, 3> method_names{"laplace", "ep", "sample"};

inline std::string_view name_of(Method method) { return method_names[static_cast<std::size_t>(method)]; }

}  // namespace bayeslogit
