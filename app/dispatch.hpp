#pragma once

#include <functional>
#include <optional>

#include "console.hpp"

namespace bayeslogit::app {

// The command line, parsed. Empty if it asked only for the help of these commands or the version, which is printed.
std::optional<CommandLine> read_command_line(std::span<const Command> commands, std::vector<std::string> words,
                                             Console& console);

// Runs it through the library's door. The ranks of any `communicator` share the rows.
void run_command(const CommandLine& line, Console& console, const Communicator* communicator = nullptr);

// Does a program's work. A failure is shown on the console and becomes the status.
int exit_status(const std::function<void(Console&)>& work);

}  // namespace bayeslogit::app
