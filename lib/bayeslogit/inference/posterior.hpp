#pragma once

#include <array>
#include <string_view>

#include "bayeslogit/linalg/gaussian.hpp"

namespace bayeslogit {

enum class Method { laplace, ep, sample };
inline constexpr std::array<std::string_view, 3> method_names{"laplace", "ep", "sample"};

// A Gaussian, or equally weighted draws together with their mean and covariance.
struct Posterior {
  Gaussian gaussian;
  Matrix draws;  // one a column, in random order, and a multiple of 8 of them

  bool has_draws() const { return draws.cols() > 0; }
};

}  // namespace bayeslogit
