// Flags that several commands share.
#pragma once

#include "arguments.hpp"
#include "bayeslogit/table/read_options.hpp"
#include "console.hpp"

namespace bayeslogit::app {

inline const std::string default_model_path = "bayeslogit-model.json";

FlagGroup reading_flags();
FlagGroup general_flags();

ReadOptions read_options(const Arguments& arguments);
double interval_level(const Arguments& arguments);
Context make_context(const Arguments& arguments, Console& console, bool allow_progress = true);

// Fails if the operands name standard input where it cannot serve.
void require_usable_input(const std::vector<std::string>& paths);

}  // namespace bayeslogit::app
