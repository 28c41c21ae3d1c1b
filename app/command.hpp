#pragma once

#include <string_view>
#include <vector>

namespace bayeslogit::app {

class Arguments;
class Console;

struct Flag {
  std::string_view name;
  char letter = 0;
  std::string_view value;  // as the help shows it; empty for a switch
  std::string_view help;
  bool repeats = false;
};

struct FlagGroup {
  std::string_view title;
  std::vector<Flag> flags;
};

// One table serves both the parser and the help.
struct Command {
  std::string_view name;
  std::string_view operands;
  std::string_view summary;
  std::vector<FlagGroup> groups;
  std::string_view examples;
  void (*run)(const Arguments&, Console&);
};

// In the order of the help.
std::vector<Command> all_commands();

}  // namespace bayeslogit::app
