// The prior of the sd of a group effect.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <string_view>

namespace bayeslogit {

struct SdPrior {
  enum class Kind { exponential, half_normal, fixed };
  static constexpr std::array<std::string_view, 3> kind_names{"exponential", "halfnormal", "fixed"};

  Kind kind = Kind::exponential;
  double scale = 1;  // the exponential's mean, the normal's sd, or the value

  bool is_fixed() const { return kind == Kind::fixed; }

  // The density of ln sd, unless that is fixed.
  double log_density(double log_sd) const {
    const double log_ratio = log_sd - std::log(scale);
    const double ratio = std::exp(log_ratio);
    return log_ratio - (kind == Kind::exponential ? ratio : (ratio * ratio + std::log(std::numbers::pi / 2)) / 2);
  }

  bool operator==(const SdPrior&) const = default;
};

}  // namespace bayeslogit
