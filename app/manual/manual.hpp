#pragma once

#include <string>

#include "arguments.hpp"

namespace bayeslogit::app {

std::string man_page(std::span<const Command> commands, std::string_view version);
std::string bash_completion(std::span<const Command> commands);

}  // namespace bayeslogit::app
