#pragma once

#include <fmt/core.h>

#include "bayeslogit/error.hpp"

namespace bayeslogit {

template <class... Args>
[[noreturn]] void fail(Fault fault, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fault, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace bayeslogit
