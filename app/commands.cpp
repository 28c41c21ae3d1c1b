#include "command.hpp"

namespace bayeslogit::app {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(train_command());
  commands.push_back(predict_command());
  return commands;
}

}  // namespace bayeslogit::app
