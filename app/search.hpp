// evidence --search.
#pragma once

#include "arguments.hpp"
#include "console.hpp"

namespace bayeslogit::app {

Command evidence_command();
// The command line, with the flags that bear on its result.
std::vector<std::string> evidence_words(const Arguments& arguments);

FlagGroup search_flags();

// Fails if a flag that only a search uses is given without --search.
void refuse_search_flags(const Arguments& arguments);

void run_search(const Arguments& arguments, Console& console);

}  // namespace bayeslogit::app
