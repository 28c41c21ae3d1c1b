#pragma once

#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// The program's wording, which the reports use too: an option is a flag, as in --missing impute.
inline std::optional<std::string> as_flag(const Option& option) {
  if (option.is_command()) return "`bayeslogit " + option.value + "`";
  const std::string flag = option.name == "output" ? "-o" : "--" + std::string(option.name);
  return option.value.empty() ? flag : flag + " " + std::string(option.value);
}

}  // namespace bayeslogit
