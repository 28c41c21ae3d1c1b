#pragma once

#include <string>
#include <vector>

#include "bayeslogit/support/parallel/communicator.hpp"
#include "command.hpp"

namespace bayeslogit::app {

Command train_command();

// The train command on `paths`, whose rows the ranks share. Only rank 0 saves the model and prints.
void train_on_ranks(const Communicator& communicator, const std::vector<std::string>& paths, const Arguments& arguments,
                    Console& console);

}  // namespace bayeslogit::app
