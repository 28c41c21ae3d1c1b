#include "common_flags.hpp"

#include <algorithm>
#include <array>

#include "bayeslogit/analysis/model/model_file.hpp"
#include "bayeslogit/analysis/services/advice.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/output/render.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::app {

FlagGroup reading_flags() {
  return {"Reading the table (told from the file unless given)",
          {{"delimiter", 0, "CHAR", "one of , ; | : tab space"},
           {"decimal", 0, "CHAR", "the decimal mark: . or ,"},
           {"header", 0, "yes|no", "whether the first row holds names; with no they are V1, V2, ..."},
           {"skip", 0, "N", "skip the first N lines"},
           {"skip-rows", 0, "N", "skip N rows below the header, such as units or a survey's questions"},
           {"encoding", 0, "NAME", "if not UTF-8: windows-1252, utf-16, cp932 (Japanese), ..."},
           {"na", 0, "LIST",
            "what stands for a missing value, in place of NA,N/A,NaN,null,?,. and #N/A and the like; COLUMN=VALUE adds "
            "one for that column",
            true}}};
}

FlagGroup general_flags() {
  return {"General",
          {{"level", 0, "P", "the probability that an interval holds (0.95)"},
           {"threads", 0, "N", "threads to use (one a core); the output is the same on any number"},
           {"quiet", 'q', "", "no progress, and no summary of a saved model; notes and errors still show"},
           {"help", 'h', "", "show this help"},
           {"version", 0, "", "show the version"}}};
}

FlagGroup model_output_flags(std::string_view output_help) {
  return {"Output",
          {{"output", 'o', "FILE", output_help},
           {"force", 0, "", "replace that file even if it is not a model"},
           {"json", 0, "", "print the results as JSON"},
           {"log-odds", 0, "", "show the weights, not odds ratios"},
           {"all", 0, "", "show every coefficient of a long table"}}};
}

Flag memory_flag() {
  return {"memory", 0, "SIZE", "most memory for rows, such as 256M or 4G; the rest goes to a temporary file"};
}

Flag predictive_flag() {
  return {"predictive", 0, "exact|probit|map",
          "exact (default) averages over the posterior; probit approximates that; map ignores it"};
}

Flag new_levels_flag() {
  return {"new-levels", 0, "prior|error",
          "a level that training did not see gets its effect from the prior (default), or is an error"};
}

bool refuses_new_levels(const Arguments& arguments) {
  return arguments.choice("new-levels", std::array<std::string_view, 2>{"prior", "error"}) == 1U;
}

FlagGroup study_flags() {
  return {"Training data (read again from where the model says)",
          {{"data", 0, "FILE", "where it is now; may repeat", true}, memory_flag()}};
}

ReadOptions read_options(const Arguments& arguments, ReadOptions options) {
  constexpr std::array<std::string_view, 12> spellings{"tab", ";",         "|",   ",",     "space", ":",
                                                       "\\t", "semicolon", "bar", "comma", " ",     "colon"};
  if (arguments.text("delimiter") == "\t") {
    options.delimiter = '\t';
  } else if (const auto choice = arguments.choice("delimiter", spellings)) {
    options.delimiter = delimiters[*choice % delimiters.size()];
  }
  if (const auto choice = arguments.choice("decimal", std::array<std::string_view, 4>{".", ",", "point", "comma"})) {
    options.decimal = *choice % 2 == 0 ? '.' : ',';
  }
  if (const auto choice = arguments.choice("header", std::array<std::string_view, 2>{"yes", "no"}))
    options.header = *choice == 0;
  options.skip = arguments.whole("skip", 0, 1'000'000'000).value_or(options.skip);
  options.skip_rows = arguments.whole("skip-rows", 0, 1'000'000'000).value_or(options.skip_rows);
  options.encoding = arguments.text("encoding").value_or(options.encoding);
  if (arguments.has("na")) options.set_missing(arguments.list("na"));
  return options;
}

std::size_t memory_budget(const Arguments& arguments) {
  const std::optional<std::string> typed = arguments.text("memory");
  if (!typed) return BlockStore::unlimited;
  const std::string text = case_folded(*typed);
  const std::size_t unit = std::min(text.find_first_not_of("0123456789. "), text.size());
  const Number number = read_number(trimmed(std::string_view(text).substr(0, unit)), '.');
  const std::size_t power = unit < text.size() ? std::string_view("kmgt").find(text[unit]) + 1 : 0;
  const std::string rest = text.substr(std::min(unit + 1, text.size()));
  const double bytes = std::ldexp(number.value, 10 * static_cast<int>(power));
  if (number && power > 0 && (rest.empty() || rest == "b" || rest == "ib") && bytes < 0x1p62)
    return static_cast<std::size_t>(bytes);
  fail(Fault::usage, "--memory takes a size with its unit, K, M, G or T, such as 256M; not {}.", quote(*typed));
}

Predictive predictive_method(const Arguments& arguments) {
  constexpr std::array<std::string_view, 3> names{"exact", "probit", "map"};
  return static_cast<Predictive>(arguments.choice("predictive", names).value_or(0));
}

DataSource new_data_source(const Arguments& arguments, const Model& model) {
  require_usable_input(arguments.operands());
  DataSource source;
  source.paths = arguments.operands();
  source.options = read_options(arguments, model.training.reading.for_new_rows());
  source.memory = memory_budget(arguments);
  return source;
}

NewDataRules new_data_rules(const Arguments& arguments, const Model& model) {
  NewDataRules rules = rules_for(model);
  rules.refuses_new_levels = refuses_new_levels(arguments);
  const auto choice = arguments.choice("missing", std::array<std::string_view, 3>{"drop", "error", "impute"});
  if (!choice) return rules;
  rules.missing = static_cast<MissingPolicy>(*choice);
  if (rules.missing != MissingPolicy::error && (rules.missing == MissingPolicy::impute) != model.encoding.imputes) {
    fail(Fault::usage,
         "the model was trained with{} --missing impute, and new rows are treated alike. Train again to change that.",
         model.encoding.imputes ? "" : "out");
  }
  return rules;
}

std::uint64_t seed(const Arguments& arguments) {
  return arguments.whole("seed", 0, std::numeric_limits<std::uint64_t>::max()).value_or(1);
}

StudySource study_source(const Arguments& arguments, const Model& model) {
  StudySource source;
  source.paths = arguments.each("data");
  require_usable_input(source.paths);
  source.reading = read_options(arguments, model.training.reading);
  source.memory = memory_budget(arguments);
  return source;
}

Study open_study(const std::string& path, Model model, const Arguments& arguments, const Context& context) {
  const StudySource source = study_source(arguments, model);
  return bayeslogit::open_study(path, std::move(model), source, context);
}

double interval_level(const Arguments& arguments) {
  return arguments.number("level", {1e-6, 1 - 1e-9, "a probability between 0 and 1, such as 0.95"}).value_or(0.95);
}

Context make_context(const Arguments& arguments, Console& console, bool allow_progress) {
  return console.context(static_cast<int>(arguments.whole("threads", 1, 1024).value_or(0)),
                         allow_progress && !arguments.has("quiet"));
}

Model open_model(const std::string& path, Console& console) {
  Model model = load_model(path);
  if (auto inaccuracy = known_inaccuracy(model, path)) console.notes.push_back(std::move(*inaccuracy));
  return model;
}

std::vector<std::string> model_paths(const Arguments& arguments) {
  std::vector<std::string> paths = arguments.each("model");
  paths.insert(paths.end(), arguments.operands().begin(), arguments.operands().end());
  return paths.empty() ? std::vector{default_model_path} : paths;
}

std::string model_destination(const Arguments& arguments, const std::string& otherwise) {
  std::string path = arguments.text("output").value_or(otherwise);
  if (path == "-") fail(Fault::usage, "-o takes a file; --json gives the results on standard output.");
  require_model_destination(path, arguments.has("force"));
  Console::make_way_for(path);
  return path;
}

std::vector<std::string> flags_of_fit(const Command& command, const Arguments& arguments) {
  constexpr std::array<std::string_view, 13> others{"model", "output",    "force",   "json",  "log-odds",
                                                    "all",   "timings",   "threads", "quiet", "memory",
                                                    "level", "no-checks", "help"};
  std::vector<std::string> words;
  for (const FlagGroup& group : command.groups) {
    for (const Flag& flag : group.flags) {
      const std::string name(flag.name);
      if (!arguments.has(name) || std::ranges::count(others, flag.name) > 0) continue;
      if (flag.value.empty()) {
        words.push_back("--" + name);
      } else {
        for (const std::string& value : arguments.each(name)) words.insert(words.end(), {"--" + name, value});
      }
    }
  }
  return words;
}

std::string saved_line(const std::string& path, const Model& model) {
  const Batch& batch = model.training.batches.back();
  const bool can_weigh =
      model.log_evidence && !model.training.is_updated() && std::ranges::count(batch.files, "-") == 0;
  const std::string named = path == default_model_path ? "" : (can_weigh ? " " : " -m ") + printable(path);
  return fmt::format("\nSaved {}. Next: bayeslogit {}\n", printable(path),
                     can_weigh ? "evidence" + named : "predict" + named + " DATA");
}

void require_usable_input(const std::vector<std::string>& paths) {
  if (std::ranges::count(paths, "-") > 1) fail(Fault::usage, "standard input, '-', can be read only once.");
}

Display display_of(const Arguments& arguments, bool saves) {
  return {!arguments.has("json") && !arguments.has("csv") && !(saves && arguments.has("quiet")), arguments.has("all"),
          arguments.has("log-odds"), Console::output_has_colour()};
}

std::string result_text(Result result, const Arguments& arguments, const Console& console) {
  result.notes = console.notes;
  if (arguments.has("json")) return json_text(result);
  if (!arguments.has("csv") && !arguments.has("levels") && !arguments.has("draws")) return std::move(result.summary);
  return csv_text(result.sheet, {.spreadsheet = !arguments.has("raw-text"), .terminal = Console::output_is_terminal()});
}

}  // namespace bayeslogit::app
