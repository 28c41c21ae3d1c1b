#pragma once

#include <string>

#include "command.hpp"

namespace bayeslogit::app {

std::string man_page(const std::vector<Command>& commands, std::string_view version);
std::string bash_completion(const std::vector<Command>& commands);

}  // namespace bayeslogit::app
