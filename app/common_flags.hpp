// Flags that several commands share.
#pragma once

#include "arguments.hpp"
#include "bayeslogit/analysis/services/study.hpp"
#include "bayeslogit/output/describe.hpp"
#include "bayeslogit/predictive_method.hpp"
#include "console.hpp"

namespace bayeslogit::app {

inline const std::string default_model_path = "bayeslogit-model.json";

FlagGroup reading_flags();
FlagGroup general_flags();
// For commands that reread the training data: --data and --memory. Give reading_flags() too.
FlagGroup study_flags();
FlagGroup model_output_flags(std::string_view output_help);
Flag memory_flag();
Flag predictive_flag();
Flag new_levels_flag();

// The reading flags that were given, over `options`.
ReadOptions read_options(const Arguments& arguments, ReadOptions options = {});
std::size_t memory_budget(const Arguments& arguments);
bool refuses_new_levels(const Arguments& arguments);
Predictive predictive_method(const Arguments& arguments);
// The operands, read as the model's training data was unless flags say otherwise.
DataSource new_data_source(const Arguments& arguments, const Model& model);
NewDataRules new_data_rules(const Arguments& arguments, const Model& model);
std::uint64_t seed(const Arguments& arguments);
StudySource study_source(const Arguments& arguments, const Model& model);
Study open_study(const std::string& path, Model model, const Arguments& arguments, const Context& context);
double interval_level(const Arguments& arguments);
Context make_context(const Arguments& arguments, Console& console, bool allow_progress = true);

// Loads a model whose results are about to be shown, and says so if it is known to be inaccurate.
Model open_model(const std::string& path, Console& console);
// The operands and each -m, or else the default model.
std::vector<std::string> model_paths(const Arguments& arguments);
// -o, or else `otherwise`. Fails if a model may not be saved there.
std::string model_destination(const Arguments& arguments, const std::string& otherwise);

// Those that bear on the fit, as words. A model records only these, so that its bytes do not depend on the others.
std::vector<std::string> flags_of_fit(const Command& command, const Arguments& arguments);
// "Saved FILE. Next: ..."
std::string saved_line(const std::string& path, const Model& model);

// Fails if the operands name standard input where it cannot serve.
void require_usable_input(const std::vector<std::string>& paths);

// `saves` is for a command whose work is a file, so that --quiet leaves out its summary.
Display display_of(const Arguments& arguments, bool saves = false);
// As JSON, as CSV or for a reader, whichever was asked for.
std::string result_text(Result result, const Arguments& arguments, const Console& console);

}  // namespace bayeslogit::app
