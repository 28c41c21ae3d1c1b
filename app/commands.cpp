#include "command.hpp"

namespace bayeslogit::app {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(train_command());
  commands.push_back(predict_command());
  commands.push_back(evidence_command());
  commands.push_back(evaluate_command());
  commands.push_back(effects_command());
  commands.push_back(update_command());
  commands.push_back(report_command());
  return commands;
}

}  // namespace bayeslogit::app
