#pragma once

#include <string>
#include <vector>

#include "bayeslogit/core/team.hpp"
#include "command.hpp"

namespace bayeslogit::app {

// The train command on `paths`, whose rows the team shares. Only rank 0 saves the model and prints.
void train_as_team(const Team& team, const std::vector<std::string>& paths, const Arguments& arguments,
                   Console& console);

}  // namespace bayeslogit::app
