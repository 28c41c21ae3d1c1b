#include "command.hpp"
#include "train.hpp"

namespace bayeslogit::app {

// Each is defined in the file of its name.
Command summary_command();
Command predict_command();
Command evidence_command();
Command evaluate_command();
Command effects_command();
Command risks_command();
Command update_command();
Command report_command();

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(train_command());
  commands.push_back(summary_command());
  commands.push_back(predict_command());
  commands.push_back(evidence_command());
  commands.push_back(evaluate_command());
  commands.push_back(effects_command());
  commands.push_back(risks_command());
  commands.push_back(update_command());
  commands.push_back(report_command());
  return commands;
}

}  // namespace bayeslogit::app
