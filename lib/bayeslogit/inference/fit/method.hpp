#pragma once

#include <array>
#include <string_view>

namespace bayeslogit {

// In order of cost. Each starts from the Laplace approximation. `automatic` asks for the first of them that is
// accurate, so a fitted model never has it.
enum class Method { laplace, corrected, ep, sample, automatic };

inline constexpr std::array<std::string_view, 4> method_names{"laplace", "corrected", "ep", "sample"};

inline constexpr std::array<std::string_view, 5> method_choices{"laplace", "corrected", "ep", "sample", "auto"};

inline std::string_view name_of(Method method) { return method_choices[static_cast<std::size_t>(method)]; }

// As a sentence names it.
inline std::string_view title_of(Method method) {
  constexpr std::array titles{"the Laplace approximation", "the corrected Laplace approximation",
                              "expectation propagation", "sampling", "the automatic choice"};
  return titles[static_cast<std::size_t>(method)];
}

}  // namespace bayeslogit
