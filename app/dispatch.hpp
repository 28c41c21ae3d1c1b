#pragma once

#include <functional>
#include <string>
#include <vector>

#include "command.hpp"

namespace bayeslogit::app {

// Runs the command that the first word names, or prints the help or the version.
void dispatch(const std::vector<Command>& commands, std::vector<std::string> words, Console& console);

// Does a program's work. A failure is shown on the console and becomes the status.
int exit_status(const std::function<void(Console&)>& work);

}  // namespace bayeslogit::app
