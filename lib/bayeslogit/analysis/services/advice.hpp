// Notes on accuracy. Each gives its remedy as a command that works as typed.
#pragma once

#include <string>
#include <vector>

#include "bayeslogit/analysis/model/model.hpp"
#include "bayeslogit/inference/fit/fit.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// That command with this method in place of its own, or else just the option.
Message with_method(CommandLine command, Method method = Method::automatic);

// The command that trains the model on all its batches at once, and saves it as `path`. The files are where training
// found them, unless `files` is given. Empty if some rows came through a pipe.
CommandLine retraining_command(const Model& model, const std::string& path, std::vector<std::string> files = {});

// What the checks found wrong with a fit by this method, as a clause, if they found anything.
std::optional<std::string> accuracy_fault(Method method, const FitChecks& checks);

// The method that mends such a fault: the automatic choice, or sampling if that choice has already stopped short.
Method remedy_for(const Model& model, Method method);

// One line for whoever uses a saved model whose checks found it inaccurate. `path` is where it is saved, if anywhere.
std::optional<Message> known_inaccuracy(const Model& model, const std::string& path = {});
// The same for the batches before the last, whose errors stay in the prior of all later ones.
std::optional<Message> inherited_inaccuracy(const Model& model, const CommandLine& retraining);

// For a fit by Method::automatic that stopped short at `used`.
Message shortfall_note(Method used, const Shortfall& shortfall, const CommandLine& command);

}  // namespace bayeslogit
