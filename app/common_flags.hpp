// Flags that several commands share.
#pragma once

#include "arguments.hpp"
#include "bayeslogit/workflow/study.hpp"
#include "console.hpp"

namespace bayeslogit::app {

inline const std::string default_model_path = "bayeslogit-model.json";

FlagGroup reading_flags();
FlagGroup general_flags();
// For commands that reread the training data: --data and --memory. Give reading_flags() too.
FlagGroup study_flags();
Flag memory_flag();

// The reading flags that were given, over `options`.
ReadOptions read_options(const Arguments& arguments, ReadOptions options = {});
std::size_t memory_budget(const Arguments& arguments);
std::uint64_t seed(const Arguments& arguments);
Study open_study(const std::string& path, Model model, const Arguments& arguments, const Context& context);
double interval_level(const Arguments& arguments);
Context make_context(const Arguments& arguments, Console& console, bool allow_progress = true);

// Fails if the operands name standard input where it cannot serve.
void require_usable_input(const std::vector<std::string>& paths);

}  // namespace bayeslogit::app
