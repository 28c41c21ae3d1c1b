// A command's flags, which come from the table of options.
#pragma once

#include "bayeslogit/analysis/options/table.hpp"
#include "bayeslogit/commands/door.hpp"

namespace bayeslogit::app {

struct FlagGroup {
  std::string_view title;
  std::vector<const OptionInfo*> flags;
};
std::vector<FlagGroup> flag_groups(const Command& command);

// The words that follow the command's name. Fails, as bad usage, at a flag or a value that it does not take.
CommandLine parse_arguments(const Command& command, const std::vector<std::string>& words);

std::string help_text(const Command& command);

}  // namespace bayeslogit::app
